"""Listening to recordings that have no labels: `check` and `diarize`.

The models come from a plugin's `Listener`. Everything streams, and is calibrated on the spot.
"""
