"""The two ends of a neural method: a clip made ready for analysis, and frames made into a clip."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from anonkit import Samples
from anonkit_neural import room, spectra
from anonkit_neural.devices import find_device
from anonkit_neural.pitch import Pitch
from anonkit_neural.vocoder.network import load_vocoder


class Source(NamedTuple):
    samples: Tensor
    """(1, samples), normalized and a whole number of steps long."""
    level: Tensor
    length: int


class Booth:
    """The device that a method works on."""

    def __init__(self, device: str) -> None:
        # torch keeps a convolution kernel for each clip length, so memory would grow with the file.
        for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(cache, "32")
        self.device = find_device(device)

    def take(self, clip: Samples) -> Source:
        # The pipeline runs clips side by side. One thread each is faster than sharing, and keeps
        # keyed output the same on any number of cores.
        torch.set_num_threads(1)
        samples = torch.tensor(clip, device=self.device)
        samples = F.pad(samples, (0, -len(clip) % spectra.STRIDE))[None]
        return Source(spectra.normalize(samples), spectra.speech_level(samples), len(clip))

    def noise(self, rng: np.random.Generator, *shape: int) -> Tensor:
        return torch.from_numpy(rng.standard_normal(shape, np.float32)).to(self.device)

    def with_room(
        self, made: Tensor, source: Source, share: float, rng: np.random.Generator
    ) -> Tensor:
        if not share:
            return made
        return made + share * room.room_tone(source.samples, self.noise(rng, *made.shape))


class Studio(Booth):
    """A booth with a vocoder, for methods that make frames."""

    def __init__(self, device: str, vocoder: Path) -> None:
        super().__init__(device)
        self.vocoder = load_vocoder(vocoder).to(self.device)

    def speak(self, mel: Tensor, pitch: Pitch, rng: np.random.Generator) -> Tensor:
        made: Tensor = self.vocoder(mel, pitch, self.noise(rng, 1, mel.shape[1] * spectra.HOP))
        return made


def as_clip(made: Tensor, level: Tensor | float, length: int) -> Samples:
    """Undo `Booth.take`."""
    return (made * level / spectra.LEVEL)[0, :length].cpu().numpy()
