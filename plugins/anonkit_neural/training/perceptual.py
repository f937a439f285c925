"""A loss that compares mel frames as a speech recognizer hears them."""

import torch
from torch import Tensor

from anonkit_neural.whisper import WhisperEncoder


def perceptual_distance(encoder: WhisperEncoder, made: Tensor, real: Tensor) -> Tensor:
    """The distance between every second layer's states, relative to how much they vary."""
    ours, theirs = (encoder.states(mel)[1::2] for mel in (made, real))
    distances = [
        (a.float() - b).abs().mean() / (b - b.mean(1, keepdim=True)).abs().mean()
        for a, b in zip(ours, theirs, strict=True)
    ]
    return torch.stack(distances).mean()
