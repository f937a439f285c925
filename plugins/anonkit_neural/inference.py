"""What surrounds a neural method's networks: the device, threads, level and padding."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from threadpoolctl import ThreadpoolController
from torch import Tensor

from anonkit import Samples
from anonkit_neural import spectra


class Clip(NamedTuple):
    samples: Tensor
    """(1, samples), normalized and a whole number of steps long."""
    level: float
    length: int
    """Samples before padding."""

    @classmethod
    def of(cls, samples: Samples, device: torch.device) -> "Clip":
        padded = F.pad(torch.tensor(samples, device=device), (0, -len(samples) % spectra.STRIDE))
        level = float(spectra.speech_level(padded[None]))
        return cls(spectra.normalize(padded[None]), level, len(samples))


def restore_level(waveform: Tensor, level: float, length: int) -> Samples:
    """Undo `Clip.of` on a generated (1, samples) waveform."""
    return (waveform * (level / spectra.LEVEL))[0, :length].cpu().numpy()


def gaussian(rng: np.random.Generator, device: torch.device, *shape: int) -> Tensor:
    """Noise that follows from `rng` alone, on any device."""
    return torch.from_numpy(rng.standard_normal(shape, np.float32)).to(device)


@contextmanager
def inference() -> Iterator[None]:
    """No gradients, and one core for the calling thread alone.

    The pipeline runs clips side by side. One core each is faster than sharing, and keeps keyed
    output the same on any number of cores.
    """
    torch.get_num_threads()  # A thread's first call to torch would overwrite the limit.
    with torch.no_grad(), _openmp().limit(limits=1):
        yield


@functools.cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
