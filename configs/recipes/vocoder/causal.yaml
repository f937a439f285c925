# A vocoder that reads no frame ahead, distilled from the shipped one or from --init.
network: {width: 256, depth: 6}
causal: true
distill: true
schedule:
  steps: 1200
  batch: 16
  crop_seconds: 1
  learning_rate: 0.001
  average: 0.99
  checkpoint_every: 300
  muon: true
  precision: bfloat16
