parts:
  kind: mel
  views: 1
  content_channels: 12
  manner_channels: 8
  contour_channels: 4
  speaker_hidden: 4
  content: {width: 4, depth: 2}
  contours: {width: 4, depth: 2}
  trunk: {width: 4, depth: 2}
  pitch: {width: 4, depth: 2}
  mel: {width: 4, depth: 2}
  listener: null
quantizer:
- channels: [0, 12]
  size: 16
- channels: [12, 16]
  size: 5
  stride: clip
- channels: [12, 20]
  size: 16
  stride: clip
- channels: [0, 12]
  size: 16
- channels: [20, 24]
  size: 16
  stride: 16
- channels: [20, 24]
  size: 16
  stride: 8
- channels: [20, 24]
  size: 16
  stride: 4
- channels: [20, 24]
  size: 16
  stride: 2
speaker_width: 4
tokens: 8
pool: 64
schedule: {steps: 10, batch: 4, crop_seconds: 0.4, learning_rate: 0.01}
