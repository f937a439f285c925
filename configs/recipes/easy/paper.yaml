# EASY at the paper's size, with WavLM and emotion2vec as teachers. It needs GPUs.
parts:
  kind: wave
  autoencoder: {n_filters: 64, dimension: 1024, lstm_layers: 2}
  speaker_hidden: 256
  semantic: {repo: microsoft/wavlm-large, config: config.json, weights: pytorch_model.bin}
  semantic_layer: 6
  emotion: {repo: emotion2vec/emotion2vec_plus_large, weights: model.pt}
  emotion_size: {width: 1024, heads: 16, prenet_depth: 4, depth: 8, classes: 9}
  critic_width: 32
  matching_weight: 4
quantizer:
  - {channels: [0, 1024], size: 1024}
  - {channels: [0, 1024], size: 1024}
  - {channels: [0, 1024], size: 1024}
  - {channels: [0, 1024], size: 1024}
  - {channels: [0, 1024], size: 1024}
  - {channels: [0, 1024], size: 1024}
  - {channels: [0, 1024], size: 1024}
  - {channels: [0, 1024], size: 1024}
speaker_width: 256
tokens: 500
pool: 256
schedule:
  steps: 400000
  batch: 16
  crop_seconds: 3
  learning_rate: 0.0002
  betas: [0.8, 0.99]
  checkpoint_every: 5000
  validation_share: 0.005
