"""Inference with the compact weights of format 1, which run on Whisper's own encoder."""
