"""Judges from SpeechBrain, which is an extra.

`from_hparams` and `foreign_class` run whatever a downloaded file names, so the networks are put
together here from SpeechBrain's classes, and only tensors and plain values are read from files.
"""
