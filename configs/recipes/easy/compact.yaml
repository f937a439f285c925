parts:
  kind: mel
  views: 2
  content_channels: 12
  manner_channels: 8
  contour_channels: 4
  speaker_hidden: 256
  content: {width: 256, depth: 3}
  contours: {width: 64, depth: 2}
  trunk: {width: 320, depth: 4}
  pitch: {width: 128, depth: 4}
  mel: {width: 256, depth: 6}
  listener: {repo: openai/whisper-tiny, revision: 169d4a4341b33bc18d8881c4b69c2e104e1cc0af}
quantizer:
  - {channels: [0, 12], size: 2048}
  - {channels: [12, 16], size: 5, stride: clip}
  - {channels: [12, 20], size: 16, stride: clip}
  - {channels: [0, 12], size: 1024}
  - {channels: [20, 24], size: 16, stride: 16}
  - {channels: [20, 24], size: 16, stride: 8}
  - {channels: [20, 24], size: 32, stride: 4}
  - {channels: [20, 24], size: 32, stride: 2}
speaker_width: 48
tokens: 200
pool: 64
schedule:
  steps: 30000
  batch: 96
  crop_seconds: 2.56
  learning_rate: 0.001
  checkpoint_every: 2000
