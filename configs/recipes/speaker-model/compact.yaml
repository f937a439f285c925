# The built-in speaker embedder of the benchmark.
# The recipe of the shipped weights.
layers: 2
size: 400
ridge: 0.3
clips: 10
clip_seconds: 4
speeds: [0.9, 1.0, 1.1]
room_share: 0.5
