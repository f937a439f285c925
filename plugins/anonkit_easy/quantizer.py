"""The residual vector quantizer. Latents are (batch, steps, channels), at 50 steps a second."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit_easy.recipe import Codebook

_DECAY = 0.995
_DEAD = 0.02
"""An entry that is used less than this, relative to an even share, is moved onto a recent input."""


class Quantized(NamedTuple):
    codes: list[Tensor]
    layers: Tensor
    """(layers, batch, steps, channels): what each layer adds. Gradients pass straight through."""
    commitment: Tensor


class Layer(nn.Module):
    """Each entry is the running mean of the inputs that chose it."""

    entries: Tensor
    usage: Tensor

    def __init__(self, codebook: Codebook, channels: int) -> None:
        super().__init__()
        self.start, self.end = codebook.channels
        self.stride = codebook.stride
        self.channels = channels
        self.register_buffer("entries", torch.zeros(codebook.size, self.end - self.start))
        self.register_buffer("usage", torch.zeros(codebook.size))

    def count(self, steps: int) -> int:
        """How many codes a clip of this many steps has."""
        return 1 if self.stride == "clip" else -(-steps // self.stride)

    def pool(self, residual: Tensor) -> Tensor:
        """This layer's channels, averaged over the steps that share a code."""
        own = residual[..., self.start : self.end]
        if self.stride == "clip":
            return own.mean(1, keepdim=True)
        filled = F.pad(own.mT, (0, -own.shape[1] % self.stride), "replicate")
        return F.avg_pool1d(filled, self.stride).mT

    def upsample(self, vectors: Tensor, steps: int) -> Tensor:
        """Undo `pool`, by linear interpolation."""
        if self.stride == "clip":
            vectors = vectors.expand(-1, steps, -1)
        elif self.stride > 1:
            vectors = F.interpolate(vectors.mT, scale_factor=self.stride, mode="linear").mT
        return F.pad(vectors[:, :steps], (self.start, self.channels - self.end))

    @torch.no_grad()
    def update_ema(self, vectors: Tensor, codes: Tensor) -> None:
        share = (1 - _DECAY) * len(self.entries) / len(codes)
        hits = torch.zeros_like(self.usage).index_add_(0, codes, vectors.new_ones(len(codes)))
        pull = torch.zeros_like(self.entries).index_add_(0, codes, vectors - self.entries[codes])
        usage = _DECAY * self.usage + share * hits
        entries = self.entries + share * pull / usage[:, None].clamp(min=1e-9)
        dead = usage < _DEAD
        fresh = vectors[torch.randint(len(vectors), dead.shape, device=dead.device)]
        self.entries.copy_(torch.where(dead[:, None], fresh, entries))
        self.usage.copy_(torch.where(dead, 1.2 * _DEAD, usage))


def nearest(vectors: Tensor, entries: Tensor) -> Tensor:
    with torch.autocast(vectors.device.type, enabled=False):
        return (entries.square().sum(1) - 2 * vectors.detach().float() @ entries.T).argmin(-1)


class ResidualVectorQuantizer(nn.Module):
    def __init__(self, codebooks: Sequence[Codebook], channels: int) -> None:
        super().__init__()
        self.layers = [Layer(codebook, channels) for codebook in codebooks]
        for number, layer in enumerate(self.layers, 1):
            self.add_module(str(number), layer)

    def forward(self, latent: Tensor) -> Quantized:
        residual, codes, parts, errors = latent.float(), [], [], []
        for layer in self.layers:
            vectors = layer.pool(residual)
            codes.append(nearest(vectors, layer.entries))
            chosen = layer.entries[codes[-1]]
            if self.training:
                layer.update_ema(vectors.flatten(0, 1), codes[-1].flatten())
            errors.append(F.mse_loss(vectors, chosen))
            parts.append(layer.upsample(vectors + (chosen - vectors).detach(), latent.shape[1]))
            residual = residual - parts[-1]
        return Quantized(codes, torch.stack(parts), torch.stack(errors).sum())

    def look_up(self, codes: Sequence[Tensor], steps: int) -> Tensor:
        """`Quantized.layers` for these codes."""
        pairs = zip(self.layers, codes, strict=True)
        return torch.stack([layer.upsample(layer.entries[own], steps) for layer, own in pairs])
