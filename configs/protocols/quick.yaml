# The standard systems on a small sample of the speech: fast, with wide intervals.
format: 1
evaluators:
  privacy: {fine_tune_steps: 0}
  words: {every: 2}
  emotion:
  pitch:
  distinctiveness: {utterances: 2}
  quality: {every: 2}
  speed: {utterances: 6}
limits:
  trials_per_speaker: 4
  clips_per_emotion: 2
  training_speakers: 60
  training_clips: 4
  training_clip_seconds: 3
