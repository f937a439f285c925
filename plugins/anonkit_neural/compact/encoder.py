"""Whisper's encoder with local attention and a phone classifier, for files and for live speech.

`live` is a (batch,) flag throughout. A live example attends only to the past, and its outputs
describe the step `LIVE_DELAY` earlier.
"""

import functools
import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit_neural import spectra, streaming, whisper
from anonkit_neural.compact.config import PHONES
from anonkit_neural.layers import unpadded
from anonkit_neural.settings import StackSize

WINDOW = 128
"""Steps that attention reaches in each direction, the present one included."""
PERIOD = 1500
"""Steps after which the positions start again."""
LIVE_DELAY = 2
LIVE_LAG = 1 + LIVE_DELAY
"""Steps by which phones run late in a stream. The first is for the frames and convolutions."""
_QUERY_BLOCK = 64


def totals(values: Tensor, live: Tensor) -> Tensor:
    """At each time, the sum over the whole clip or, if live, over the clip so far."""
    so_far = streaming.running_sum(values)
    return torch.where(live.view(-1, *[1] * (values.ndim - 1)), so_far, so_far[:, -1:])


class ModeLinear(nn.Module):
    """One linear layer for files and another for live speech, with their outputs aligned."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.file, self.live = nn.Linear(inputs, outputs), nn.Linear(inputs, outputs)

    def forward(self, x: Tensor, live: Tensor) -> Tensor:
        delayed: Tensor = self.live(x)
        if streaming.is_active():
            return delayed
        aligned = torch.cat([delayed, *[delayed[:, -1:]] * LIVE_DELAY], 1)[:, LIVE_DELAY:]
        return torch.where(live[:, None, None], aligned, self.file(x)).float()


class SpeechEncoder(nn.Module):
    def __init__(self, size: StackSize) -> None:
        super().__init__()
        # Whisper's two convolutions, as matrices so that they too can run in eight bits.
        self.conv1 = nn.Linear(3 * spectra.BANDS, size.width)
        self.conv2 = nn.Linear(3 * size.width, size.width)
        self.mode = nn.Parameter(torch.zeros(2, size.width))
        self.layers = nn.ModuleList(whisper.Layer(size.width) for _ in range(size.depth))
        self.layer_norm = nn.LayerNorm(size.width)
        self.phones = ModeLinear(size.width, len(PHONES))

    def forward(self, mel: Tensor, live: Tensor, mask: Tensor | None = None) -> list[Tensor]:
        """Each layer's states, for the log-mel frames of normalized audio.

        The last layer's are normalized. `mask` is false at steps that are padding.
        """
        x = ((mel - 0.41).clamp(min=-7) + 4) / 4
        for convolution, stride in ((self.conv1, 1), (self.conv2, 2)):
            patches = streaming.pad(unpadded(x, mask), 1, 2 - stride).unfold(1, 3, stride)
            x = F.gelu(convolution(patches.flatten(2)))
        count, elapsed = x.shape[1], streaming.slot()
        steps = torch.arange(count, device=x.device)
        # A stream's first step lies before its start.
        start = -int(streaming.is_active()) if elapsed.value is None else elapsed.value
        if self.training:
            start = torch.randint(PERIOD, (len(x), 1), device=x.device)
        elapsed.value = (start + count) % PERIOD
        x = x + _sinusoids((start + steps) % PERIOD, x.shape[-1]) + self.mode[live.long(), None]

        real = torch.ones_like(x[..., 0], dtype=torch.bool) if mask is None else mask
        real = streaming.with_past(real, WINDOW - 1)
        lag = steps[:, None] - torch.arange(count - real.shape[1], count, device=x.device)
        visible = (
            (lag.abs() < WINDOW)
            & ((lag >= 0) | ~live[:, None, None])
            & (real[:, None] | (lag == 0))
        )
        attend = functools.partial(_local_attention, bias=torch.where(visible, 0.0, -1e4)[:, None])
        states = []
        for layer in self.layers:
            states.append(x := layer(x, attend))
        return [*states[:-1], self.layer_norm(x)]


def _sinusoids(positions: Tensor, width: int) -> Tensor:
    count = width // 2
    rates = torch.exp(-math.log(10000) / (count - 1) * torch.arange(count, device=positions.device))
    angles = positions[..., None] * rates
    return torch.cat([angles.sin(), angles.cos()], -1)


def _local_attention(q: Tensor, k: Tensor, v: Tensor, bias: Tensor) -> Tensor:
    """Each block of queries meets only the keys within its reach, so the cost is linear."""
    k, v = (streaming.with_past(x, WINDOW - 1, dim=2) for x in (k, v))
    steps, bias = q.shape[2], bias.to(q.dtype)
    size = _QUERY_BLOCK if steps > 2 * WINDOW else steps
    blocks = []
    for start in range(0, steps, size):
        own, near = slice(start, start + size), slice(max(0, start - WINDOW), start + size + WINDOW)
        keys, values = k[:, :, near], v[:, :, near]
        blocks.append(
            F.scaled_dot_product_attention(q[:, :, own], keys, values, bias[..., own, near])
        )
    return torch.cat(blocks, 2)
