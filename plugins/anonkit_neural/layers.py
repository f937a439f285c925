"""The convolution stack that every compact network is made of."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit_neural.settings import StackSize

_KERNEL = 7


def pair(frames: Tensor) -> Tensor:
    """Join frames of 10 ms into steps of 20 ms."""
    return frames.reshape(len(frames), -1, 2 * frames.shape[-1])


def unpair(steps: Tensor) -> Tensor:
    return steps.reshape(len(steps), -1, steps.shape[-1] // 2)


def unit_power(vectors: Tensor) -> Tensor:
    return F.normalize(vectors, dim=-1) * math.sqrt(vectors.shape[-1])


def unpadded(x: Tensor, mask: Tensor | None) -> Tensor:
    """Zero (batch, time, channels) past each clip's end, as a convolution finds a lone clip.

    `mask` is (batch, steps), and time may run at a multiple of that rate.
    """
    if mask is None:
        return x
    return x * mask.repeat_interleave(x.shape[1] // mask.shape[1], 1)[..., None]


class Block(nn.Module):
    """A depthwise convolution over time, a scale and shift from the style, then a perceptron."""

    def __init__(self, width: int, style: int, dilation: int, scale: float) -> None:
        super().__init__()
        self.mix = nn.Conv2d(
            width,
            width,
            (1, _KERNEL),
            padding=(0, _KERNEL // 2 * dilation),
            dilation=(1, dilation),
            groups=width,
        )
        self.modulate = nn.Linear(style, 2 * width) if style else None
        self.expand = nn.Linear(width, 3 * width)
        self.contract = nn.Linear(3 * width, width)
        with torch.no_grad():
            self.contract.weight *= scale
            self.mix.weight[..., _KERNEL // 2] += 0.5
            if self.modulate:
                self.modulate.weight *= 0.1

    def forward(self, x: Tensor, style: Tensor | None, mask: Tensor | None) -> Tensor:
        x = unpadded(x, mask)
        # Seen as a channels-last image, (batch, time, channels) is convolved without a copy.
        y = self.mix(x[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]
        with torch.autocast(x.device.type, enabled=False):
            y = F.layer_norm(y, y.shape[-1:])
        if self.modulate:
            scale, shift = self.modulate(style)[:, None].chunk(2, -1)
            y = torch.addcmul(shift, y, 1 + scale)
        change: Tensor = self.contract(F.gelu(self.expand(y)))
        return x + change


class Stack(nn.Module):
    """Maps (batch, time, inputs) to (batch, time, outputs), given one style vector per clip."""

    def __init__(
        self, inputs: int, size: StackSize, outputs: int, style: int = 0, dilations: int = 1
    ) -> None:
        super().__init__()
        self.enter = nn.Linear(inputs, size.width)
        self.blocks = nn.ModuleList(
            Block(size.width, style, 2 ** (i % dilations), size.depth**-0.5)
            for i in range(size.depth)
        )
        self.norm = nn.LayerNorm(size.width)
        self.leave = nn.Linear(size.width, outputs)

    def forward(self, x: Tensor, style: Tensor | None = None, mask: Tensor | None = None) -> Tensor:
        x = self.enter(x).float()
        for block in self.blocks:
            x = block(x, style, mask)
        result: Tensor = self.leave(self.norm(x))
        return result.float()
