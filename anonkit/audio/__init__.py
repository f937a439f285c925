"""Audio in and out. Everything streams, so memory does not grow with a recording's length."""

from anonkit.audio.recording import Recording, read_audio

__all__ = ["Recording", "read_audio"]
