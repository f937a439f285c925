# Every trial, every attack, and attackers that train in minutes on a CPU.
format: 1
systems:
  - mcadams
  - pitch-shift
  - method: diffanon
    sweep:
      w_pro: [0, 0.5, 1]
  - easy
evaluators:
  privacy:
  words: {every: 3}
  emotion:
  pitch: {every: 3}
  distinctiveness:
  quality: {every: 9}
  speed:
limits:
  training_speakers: 200
  training_clips: 8
  training_clip_seconds: 3
