# The shipped vocoder, trained against discriminators. It needs a GPU.
network: {width: 256, depth: 6}
critic_width: 32
spectral_weight: 15
matching_weight: 2
rebuilt_share: 0.5
schedule:
  steps: 11646
  batch: 32
  crop_seconds: 0.8
  learning_rate: 0.0008
  betas: [0.8, 0.99]
  checkpoint_every: 2000
