"""Pseudo-voices: blends of training speakers, chosen without a look at the source."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from anonkit_neural.layers import unit_power

BLEND = 4
_NEIGHBOURS = 20


class VoicePool(NamedTuple):
    embeddings: Tensor
    """(speakers, width), at unit power."""
    f0: Tensor
    """Each speaker's mean height of F0."""

    def average(self) -> Tensor:
        return unit_power(self.embeddings.mean(0, keepdim=True))

    def draw(self, rng: np.random.Generator) -> Tensor:
        """The (1, width) embedding of a new voice."""
        weights = self.blend_weights(rng).to(self.embeddings)
        return unit_power(weights[None] @ self.embeddings)

    def blend_weights(self, rng: np.random.Generator) -> Tensor:
        """Speakers of like F0, since a mix of deep and high ones would always land in between."""
        f0 = self.f0.cpu()
        neighbours = (f0 - f0[rng.integers(len(f0))]).abs().argsort(stable=True)[:_NEIGHBOURS]
        chosen = rng.choice(neighbours.numpy(), min(BLEND, len(neighbours)), replace=False)
        weights = np.zeros(len(f0), np.float32)
        weights[chosen] = rng.uniform(1, 2, len(chosen))
        return torch.from_numpy(weights / weights.sum())
