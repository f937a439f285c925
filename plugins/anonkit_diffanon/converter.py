"""What the converters of all kinds of DiffAnon weights share."""

from abc import ABC, abstractmethod

import numpy as np
from torch import Tensor

from anonkit import Samples
from anonkit_diffanon.options import DiffAnonOptions
from anonkit_neural.devices import find_device
from anonkit_neural.inference import Clip, inference, restore_level
from anonkit_neural.voices import VoicePool


class Converter(ABC):
    pool: VoicePool
    encoders: tuple[str, ...]

    def __init__(self, options: DiffAnonOptions) -> None:
        self.options = options
        self.device = find_device(options.device)

    def convert(self, samples: Samples, rng: np.random.Generator) -> Samples:
        with inference():
            speaker, clip = self.pool.draw(rng), Clip.of(samples, self.device)
            return restore_level(self.generate(clip.samples, speaker, rng), clip.level, clip.length)

    @abstractmethod
    def generate(self, samples: Tensor, speaker: Tensor, rng: np.random.Generator) -> Tensor:
        """The (1, samples) of normalized audio, as the speaker would say them."""
