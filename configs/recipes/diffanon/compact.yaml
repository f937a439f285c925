views: 4
content: {width: 256, depth: 3}
bottleneck: 12
bottleneck_noise: 0.5
speaker_width: 48
speaker_noise: 0.15
trunk: {width: 320, depth: 4}
pitch_denoiser: {width: 128, depth: 4}
mel_denoiser: {width: 256, depth: 6}
emotions: [ang, hap, sad]
perceptual_weight: 0.5
pool: 64
schedule:
  steps: 25324
  batch: 96
  crop_seconds: 2.56
  learning_rate: 0.0015
  weight_decay: 0.05
  emotion_weight: 1.3
  checkpoint_every: 2000
steadying:
  pairs: 1600
  weight: 1.5
  schedule:
    steps: 800
    batch: 8
    crop_seconds: 1.28
    learning_rate: 0.0007
    weight_decay: 0
    checkpoint_every: 200
