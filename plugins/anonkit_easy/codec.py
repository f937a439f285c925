"""What every size of EASY has: the subtracted speaker, the quantizer and the pool of voices."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from anonkit_easy.quantizer import Quantized, Quantizer
from anonkit_easy.recipe import EasyRecipe
from anonkit_neural.layers import unit_power
from anonkit_neural.voices import draw_voice


class Codec(nn.Module):
    """Subclasses add the two encoders and the decoder. Speaker vectors have unit power."""

    pool: Tensor
    pool_pitch: Tensor

    def __init__(self, recipe: EasyRecipe) -> None:
        super().__init__()
        self.offset = nn.Linear(recipe.speaker_width, recipe.parts.channels, bias=False)
        with torch.no_grad():
            self.offset.weight *= 0.1
        self.quantizer = Quantizer(recipe.quantizer, recipe.parts.channels)
        self.register_buffer("pool", torch.zeros(recipe.pool, recipe.speaker_width))
        self.register_buffer("pool_pitch", torch.zeros(recipe.pool))

    def quantize(self, frames: Tensor, speaker: Tensor) -> Quantized:
        quantized: Quantized = self.quantizer(frames - self.offset(speaker)[:, None])
        return quantized

    def restore(self, remainder: Tensor, speaker: Tensor) -> Tensor:
        """The decoder's input: a sum of quantizer layers, with a speaker put back."""
        frames: Tensor = remainder + self.offset(speaker)[:, None]
        return frames

    def pseudo_speaker(self, alpha: float, rng: np.random.Generator) -> Tensor:
        """`alpha` of a blend of pool voices, and the rest from a Gaussian fitted to the pool."""
        blend = draw_voice(self.pool, self.pool_pitch, rng)
        centre = self.pool.mean(0)
        shares = torch.from_numpy(rng.standard_normal(len(self.pool), np.float32)).to(self.pool)
        gaussian = centre + shares @ (self.pool - centre) / math.sqrt(len(self.pool) - 1)
        return unit_power(alpha * blend + (1 - alpha) * gaussian)
