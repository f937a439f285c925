"""The compact size of EASY: Whisper's features in, pitch and mel frames out."""
