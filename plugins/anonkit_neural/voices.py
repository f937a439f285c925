"""Pseudo-voices: blends of training voices, chosen without a look at the source."""

import numpy as np
import torch
from torch import Tensor

from anonkit_neural.layers import unit_power

BLEND = 4
_NEIGHBOURS = 20


def blend_weights(pitches: Tensor, rng: np.random.Generator) -> Tensor:
    """Each pool voice's share in a new voice.

    The voices are of like pitch, since a mix of deep and high ones would always land in the middle.
    """
    anchor = pitches[rng.integers(len(pitches))]
    neighbours = (pitches - anchor).abs().argsort(stable=True)[:_NEIGHBOURS].numpy()
    chosen = rng.choice(neighbours, min(BLEND, len(neighbours)), replace=False)
    weights = np.zeros(len(pitches), np.float32)
    weights[chosen] = rng.uniform(1, 2, len(chosen))
    return torch.from_numpy(weights / weights.sum())


def draw_voice(pool: Tensor, pitches: Tensor, rng: np.random.Generator) -> Tensor:
    return unit_power(blend_weights(pitches.cpu(), rng).to(pool)[None] @ pool)
