"""What every size of EASY has: the subtracted speaker, the quantizer and the pool of voices."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from anonkit_easy.options import EasyOptions
from anonkit_easy.quantizer import Quantized, ResidualVectorQuantizer
from anonkit_easy.recipe import Codebook
from anonkit_neural.layers import scale_initial_weights, unit_power
from anonkit_neural.pitch import F0Track
from anonkit_neural.voices import VoicePool


class Codec(nn.Module):
    """Subclasses add the two encoders and the decoder. Speaker embeddings have unit power."""

    encoders: tuple[str, ...] = ()
    pool: Tensor
    pool_pitch: Tensor

    def __init__(
        self, channels: int, codebooks: Sequence[Codebook], speaker_width: int, pool: int
    ) -> None:
        super().__init__()
        self.offset = nn.Linear(speaker_width, channels, bias=False)
        scale_initial_weights(self.offset, 0.1)
        self.quantizer = ResidualVectorQuantizer(codebooks, channels)
        self.register_buffer("pool", torch.zeros(pool, speaker_width))
        self.register_buffer("pool_pitch", torch.zeros(pool))

    @property
    def voices(self) -> VoicePool:
        return VoicePool(self.pool, self.pool_pitch)

    def encode(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        """The latent frames and the speaker embedding of (1, samples) normalized audio."""
        raise NotImplementedError

    def decode(
        self, remainder: Tensor, speaker: Tensor, layers: int, options: EasyOptions
    ) -> Tensor | tuple[Tensor, F0Track]:
        """A waveform, or mel frames and F0 for a vocoder, from a sum of the first `layers`."""
        raise NotImplementedError

    def speaker_offset(self, speaker: Tensor) -> Tensor:
        offset: Tensor = self.offset(speaker)
        return offset[:, None]

    def quantize(self, frames: Tensor, speaker: Tensor) -> Quantized:
        quantized: Quantized = self.quantizer(frames - self.speaker_offset(speaker))
        return quantized

    def pseudo_speaker(self, alpha: float, rng: np.random.Generator) -> Tensor:
        """`alpha` of a blend of pool voices, and the rest from a Gaussian fitted to the pool."""
        blend, centre = self.voices.draw(rng), self.pool.mean(0)
        shares = torch.from_numpy(rng.standard_normal(len(self.pool), np.float32)).to(self.pool)
        gaussian = centre + shares @ (self.pool - centre) / math.sqrt(len(self.pool) - 1)
        return unit_power(alpha * blend + (1 - alpha) * gaussian)
