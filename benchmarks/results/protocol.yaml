# The protocol of the published table, sized for two cores. Give the speech with --data and
# --emotion-data. It runs only the one-voice attack, which has been the strongest on every method.
format: 1
base: standard
evaluators:
  privacy:
    models: [campplus]
    attacks: [one-voice]
    fine_tune_steps: 100
  words: {every: 4, bfloat16: true}
  emotion: {bfloat16: true}
  # The same `every` as for words, so that the three share their anonymized clips.
  pitch: {every: 4}
  quality: {every: 4}
  speed: {utterances: 6}
limits:
  trials_per_speaker: 12  # Pooling needs more than ten.
  clips_per_emotion: 4
  training_speakers: 120
  training_clips: 4
  training_clip_seconds: 3
