"""Acoustic detail: a few numbers for each step, which tell what the phones leave out."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit_neural.compact.config import DETAIL_WIDTH, PHONES
from anonkit_neural.compact.encoder import ModeLinear, totals
from anonkit_neural.layers import unit_power

_PRIOR_STEPS = 5
"""A phone that lasts this long in all loses half of its mean."""
_MOMENTUM = 0.01


class DetailEncoder(nn.Module):
    """Each phone's mean in a clip is replaced by its mean over all training speech.

    How a speaker habitually says each phone identifies them. Noise would not hide that, since it
    averages out over a clip.
    """

    means: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.enter, self.leave = ModeLinear(width, 256), nn.Linear(256, DETAIL_WIDTH)
        self.register_buffer("means", torch.zeros(len(PHONES), DETAIL_WIDTH))

    def forward(self, states: Tensor, phones: Tensor, live: Tensor) -> Tensor:
        """`phones` holds posteriors, and zeros at padding."""
        detail = unit_power(self.leave(F.gelu(self.enter(states, live))).float())
        with torch.autocast(states.device.type, enabled=False):
            shares = phones[..., None]
            deviations = shares * (detail - phones @ self.means.clone())[:, :, None]
            if self.training:
                counts = shares.sum((0, 1)) + _PRIOR_STEPS
                self.means += _MOMENTUM * deviations.detach().sum((0, 1)) / counts
            habits = totals(deviations, live) / (totals(shares, live) + _PRIOR_STEPS)
            return detail - (shares * habits)[:, :, 1:].sum(2)
