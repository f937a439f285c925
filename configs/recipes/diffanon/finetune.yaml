# Train the decoder on from the shipped weights, or from --init. A CPU is enough.
format: 2
train_style: false # Batches this small cannot estimate the style's statistics.
probe_share: 0.34
losses: {perceptual: 0.8, phones: 0.1}
schedule:
  steps: 1000
  batch: 18
  crop_seconds: 2.2
  learning_rate: 0.0004
  betas: [0.9, 0.98]
  weight_decay: 0.02
  average: 0.99
  checkpoint_every: 100
  validation_share: 0.01
  emotion_weight: 1.5
  muon: true
