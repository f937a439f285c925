"""Statistics of the first layers of Whisper's encoder, and the projection that follows them."""

import numpy as np
import torch
from torch import nn

from anonkit import Samples
from anonkit.evaluation import RATE, Array
from anonkit_models.embedders.base import AveragingEmbedder
from anonkit_models.embedders.builtin.recipe import SpeakerRecipe
from anonkit_models.runtime import batch_of_one, single_thread
from anonkit_neural import whisper
from anonkit_neural.devices import find_device

_WINDOW = 100
"""Frames: one second."""


class EncoderStatistics(AveragingEmbedder[SpeakerRecipe]):
    """The mean over time of the log-mel frames and of each layer's output."""

    name = "encoder statistics"

    def __init__(self, options: SpeakerRecipe, device: str = "cpu") -> None:
        super().__init__(options, device)
        self._network = whisper.load_encoder(options.encoder).to(find_device(device))
        self.version = f"{options.encoder.revision}, {options.layers} layers, {_WINDOW} frames"

    @single_thread()
    def extract(self, samples: Samples) -> Array:
        """Whisper encodes position, so only windows of one size keep length out of the result."""
        samples = np.resize(samples, max(len(samples), RATE))
        mel = whisper.whisper_mel(batch_of_one(samples, self.device))[0]
        starts = np.linspace(0, len(mel) - _WINDOW, -(-len(mel) // _WINDOW)).astype(int)
        windows = torch.stack([mel[start : start + _WINDOW] for start in starts])
        states = [windows, *self._network.states(windows, depth=self.options.layers)]
        return torch.cat([state.mean((0, 1)) for state in states]).cpu().numpy()


class Head(nn.Module):
    """The tensors of a weights file."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(width))
        self.matrix = nn.Parameter(torch.zeros(width, size))
