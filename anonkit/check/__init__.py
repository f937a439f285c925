"""`check` and `diarize`: analysis of recordings that have no labels.

The models are plugins, chosen by name. Audio is streamed, so recordings may have any length.
"""
