"""Turns and spans to mute: their file formats, and which recording they belong to."""
