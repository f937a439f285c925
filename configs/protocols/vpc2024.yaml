# VoicePrivacy 2024: all the speech, SpeechBrain's models, and ECAPA trained for each system.
# Needs the speechbrain extra and, in practice, --device cuda.
format: 1
evaluators:
  privacy:
    models: [ecapa]
    fine_tune_steps: 0
    train_ecapa: {}
  words: {judge: speechbrain}
  emotion: {judge: speechbrain}
  pitch:
  speed:
limits: {}
