# The compact DiffAnon from Whisper and a transcribed corpus. It needs a GPU and espeak-ng.
format: 2
encoder:
  languages: {"": en-us}
  alignment_steps: 2400
  distillation_weight: 2
  schedule:
    steps: 3200
    batch: 96
    crop_seconds: 6.1
    learning_rate: 0.0004
    betas: [0.9, 0.98]
    weight_decay: 0.02
    average: 0.99
    emotion_weight: 0.5
    muon: true
model:
  trunk: {width: 320, depth: 6}
  f0_denoiser: {width: 128, depth: 4}
  mel_denoiser: {width: 320, depth: 6}
pool: 40
schedule:
  steps: 20000
  batch: 128
  crop_seconds: 3.2
  learning_rate: 0.002
  betas: [0.9, 0.98]
  weight_decay: 0.1
  emotion_weight: 2
  checkpoint_every: 2000
  muon: true
