"""The paper's denoiser: gated blocks that add each condition to the signal in turn."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from anonkit_diffanon.diffusion import LinearNoise
from anonkit_neural.layers import unpadded


class Conditions(NamedTuple):
    content: Tensor
    """(batch, steps, width of the codec)."""
    prosody: Tensor
    speaker: Tensor
    with_prosody: Tensor
    """(batch,) flags. A dropped condition is zero after its projection."""
    with_speaker: Tensor
    mask: Tensor | None = None
    """False at steps that are padding."""


def _projection(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.LayerNorm(inputs), nn.Linear(inputs, outputs))


class Convolution(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(inputs)
        self.mix = nn.Conv1d(inputs, outputs, kernel, padding=kernel // 2)

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        mixed: Tensor = self.mix(unpadded(self.norm(x), mask).mT)
        return mixed.mT


class Block(nn.Module):
    def __init__(self, width: int, prosody: int, speaker: int, kernel: int) -> None:
        super().__init__()
        self.time = _projection(width, width)
        self.convolutions = nn.ModuleList(
            Convolution(inputs, 2 * width, kernel) for inputs in (width, 2 * width, 2 * width)
        )
        self.prosody = _projection(prosody, 2 * width)
        self.speaker = _projection(speaker, 2 * width)
        self.leave = _projection(width, 2 * width)

    def forward(self, x: Tensor, time: Tensor, given: Conditions) -> tuple[Tensor, Tensor]:
        prosody = self.prosody(given.prosody) * given.with_prosody[:, None, None]
        speaker = (self.speaker(given.speaker) * given.with_speaker[:, None])[:, None]
        y = x + self.time(time)[:, None]
        for mix, added in zip(self.convolutions, (given.content, prosody, speaker), strict=True):
            y = mix(y, given.mask) + added
        gate, signal = y.chunk(2, -1)
        residual, skip = self.leave(gate.sigmoid() * signal.tanh()).chunk(2, -1)
        return (x + residual) / math.sqrt(2), skip


class Denoiser(nn.Module):
    """Predicts clean latents. The content is added unprojected, which fixes every width."""

    def __init__(self, latent: int, prosody: int, speaker: int, blocks: int, kernel: int) -> None:
        super().__init__()
        self.width = width = latent // 2
        self.enter = _projection(latent, width)
        self.time = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )
        self.blocks = nn.ModuleList(Block(width, prosody, speaker, kernel) for _ in range(blocks))
        self.leave = nn.Sequential(_projection(width, width), nn.ReLU(), _projection(width, latent))

    def forward(self, noisy: Tensor, time: Tensor, given: Conditions) -> Tensor:
        rates = torch.logspace(0, -4, self.width // 2, device=time.device)
        angles = LinearNoise.LEVELS * time[:, None] * rates
        when = self.time(torch.cat([angles.sin(), angles.cos()], -1))
        x = self.enter(noisy).float()
        skips = torch.zeros_like(x)
        for block in self.blocks:
            x, skip = block(x, when, given)
            skips = skips + skip
        clean: Tensor = self.leave(skips / math.sqrt(len(self.blocks)))
        return clean.float()
