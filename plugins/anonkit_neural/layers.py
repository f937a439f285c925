"""The ConvNeXt stack that the decoders and the vocoder are made of, and small tensor helpers."""

import itertools
import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit_neural import streaming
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


def masked_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / (weights.expand_as(values).sum() + 1e-6)


def weighted_moments(values: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Mean and standard deviation over time, which is kept as an axis of length one."""
    weights = weights / (weights.sum(1, keepdim=True) + 1e-9)
    mean = (values * weights).sum(1, keepdim=True)
    return mean, ((values - mean).square() * weights).sum(1, keepdim=True).sqrt()


class ConvNeXtBlock(nn.Module):
    """A depthwise convolution over time, adaptive layer normalization, then a perceptron."""

    def __init__(
        self, width: int, condition: int, dilation: int, scale: float, causal: bool
    ) -> None:
        super().__init__()
        self.context = (_KERNEL - 1) * dilation
        self.lookahead = 0 if causal else self.context // 2
        self.mix = nn.Conv2d(width, width, (1, _KERNEL), dilation=(1, dilation), groups=width)
        self.modulate = nn.Linear(condition, 2 * width) if condition else None
        self.expand = nn.Linear(width, 3 * width)
        self.contract = nn.Linear(3 * width, width)
        scale_initial_weights(self.contract, scale)
        if self.modulate:
            scale_initial_weights(self.modulate, 0.1)
        if not self.mix.weight.is_meta:
            self.mix.weight.data[..., -1 if causal else _KERNEL // 2] += 0.5

    def forward(self, x: Tensor, condition: Tensor | None, mask: Tensor | None) -> Tensor:
        x = unpadded(x, mask)
        y = streaming.pad(x, self.context - self.lookahead, self.lookahead)
        if streaming.is_active():  # For a few steps, setting up a convolution takes the most time.
            taps = y.unfold(1, self.context + 1, 1)[..., :: self.mix.dilation[1]]
            y = (taps * self.mix.weight[:, 0, 0]).sum(-1) + self.mix.get_parameter("bias")
        else:  # Seen as a channels-last image, (batch, time, channels) is convolved without a copy.
            y = self.mix(y[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]
        y = F.layer_norm(y, y.shape[-1:])
        if self.modulate:
            scale, shift = self.modulate(condition)[:, None].chunk(2, -1)
            y = torch.addcmul(shift, y, 1 + scale)
        change: Tensor = self.contract(F.gelu(self.expand(y)))
        return x + change


class ConvNeXtStack(nn.Module):
    """Maps (batch, time, inputs) to (batch, time, outputs), given one condition vector per clip.

    The blocks take the `dilations` in turn.
    """

    def __init__(
        self,
        inputs: int,
        size: StackSize,
        outputs: int,
        condition: int = 0,
        dilations: Sequence[int] = (1,),
        causal: bool = False,
    ) -> None:
        super().__init__()
        self.enter = nn.Linear(inputs, size.width)
        self.blocks = nn.ModuleList(
            ConvNeXtBlock(size.width, condition, dilation, size.depth**-0.5, causal)
            for dilation in itertools.islice(itertools.cycle(dilations), size.depth)
        )
        self.norm = nn.LayerNorm(size.width)
        self.leave = nn.Linear(size.width, outputs)

    def forward(
        self, x: Tensor, condition: Tensor | None = None, mask: Tensor | None = None
    ) -> Tensor:
        x = self.enter(x).float()
        for block in self.blocks:
            x = block(x, condition, mask)
        result: Tensor = self.leave(self.norm(x))
        return result.float()


def scale_initial_weights(layer: nn.Linear, factor: float) -> None:
    # A network that is about to be loaded is built on the meta device, where the first arithmetic
    # would import a second's worth of torch's compiler.
    if not layer.weight.is_meta:
        layer.weight.data *= factor
