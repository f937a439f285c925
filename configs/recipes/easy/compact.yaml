# The shipped EASY: a speaker encoder and a quantizer around DiffAnon's frozen encoder and decoder.
format: 2
parts: {kind: compact, adapter_width: 128}
quantizer:
  - {channels: [0, 56], size: 1024} # phones
  - {channels: [64, 70], size: 16, stride: 25} # style
  - {channels: [64, 70], size: 32, stride: 25}
  - {channels: [56, 64], size: 4096} # detail
  - {channels: [70, 74], size: 16, stride: 16} # intonation and loudness
  - {channels: [70, 74], size: 16, stride: 8}
  - {channels: [70, 74], size: 32, stride: 4}
  - {channels: [70, 74], size: 32, stride: 2}
losses: {reconstruction: 45, commitment: 1, speaker: 1, semantic: 1, emotion: 1, reversal: 0.1}
rates: {codec.adapter: 0.05, codec.speaker_encoder: 0.5, heads.voices: 0.2}
schedule:
  steps: 400
  batch: 24
  crop_seconds: 2
  learning_rate: 0.004
  average: 0.95
  checkpoint_every: 100
  emotion_weight: 1.5
  precision: bfloat16
