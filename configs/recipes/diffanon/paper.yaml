# DiffAnon at the paper's size, on its three pretrained models. It needs GPUs.
codec:
  repo: fnlp/AnyGPT-speech-modules
  config: speechtokenizer/config.json
  weights: speechtokenizer/ckpt.dev
prosody:
  repo: cdminix/masked_prosody_model
  config: model_config.yml
  weights: pytorch_model.bin
prosody_layer: 7
speaker:
  folder: FreeVC # git clone https://github.com/OlaWod/FreeVC
  weights: speaker_encoder/ckpt/pretrained_bak_5805000.pt
blocks: 40
kernel: 5
sampling_steps: 100
pool: 256
schedule:
  steps: 400000
  batch: 8
  crop_seconds: 16
  learning_rate: 0.0001
  average: 0.9995
  checkpoint_every: 5000
  validation_share: 0.005
  precision: auto
