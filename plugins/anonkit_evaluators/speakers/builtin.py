"""The built-in speaker model: statistics of Whisper's first layers, through a fitted projection."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn

from anonkit.evaluation import RATE, Judge
from anonkit_evaluators.hub import digest
from anonkit_evaluators.runtime import batch_of_one
from anonkit_evaluators.speakers.model import SpeakerModel
from anonkit_evaluators.speakers.recipe import KIND, FittedRecipe, SpeakerRecipe
from anonkit_neural import whisper
from anonkit_neural.devices import find_device
from anonkit_neural.weights import load_weights

if TYPE_CHECKING:
    from collections.abc import Sequence
    from pathlib import Path

    from anonkit import Samples
    from anonkit.evaluation import Array, Clip, Study

_WINDOW = 100
"""Frames: one second."""


class EncoderStatistics(SpeakerModel):
    """The mean over time of the log-mel frames and of each layer's output."""

    def __init__(self, recipe: SpeakerRecipe, device: str) -> None:
        self._encoder = whisper.load_encoder(recipe.encoder).to(find_device(device))
        self._layers, self._device = recipe.layers, device
        self.judge = Judge(
            name="built-in",
            version=f"{recipe.encoder.revision}, {recipe.layers} layers, {_WINDOW} frames",
            encoder=recipe.encoder.repo,
        )

    def extract(self, samples: Samples) -> Array:
        """Whisper encodes position, so only windows of one size keep length out of the result."""
        samples = np.resize(samples, max(len(samples), RATE))
        mel = whisper.whisper_mel(batch_of_one(samples, self._device))[0]
        starts = np.linspace(0, len(mel) - _WINDOW, -(-len(mel) // _WINDOW)).astype(int)
        windows = torch.stack([mel[start : start + _WINDOW] for start in starts])
        states = [windows, *self._encoder.states(windows, depth=self._layers)]
        return torch.cat([state.mean((0, 1)) for state in states]).cpu().numpy()


class Head(nn.Module):
    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(width))
        self.matrix = nn.Parameter(torch.zeros(width, size))


class BuiltinModel(EncoderStatistics):
    def __init__(self, weights: Path, device: str) -> None:
        recipe, self._head = load_weights(
            weights, KIND, FittedRecipe, lambda fitted: Head(fitted.width, fitted.size)
        )
        super().__init__(recipe, device)
        self._statistics = self.judge
        self.judge = self.judge.model_copy(update={"version": digest([weights])})

    def features(self, study: Study, clips: Sequence[Clip]) -> Array:
        """These do not depend on the projection, so they stay cached when it changes."""
        return np.stack(study.measure(self._statistics, self.describe, clips))

    def embed(self, features: Array) -> Array:
        return np.asarray((features - self._head.mean.numpy()) @ self._head.matrix.numpy())
