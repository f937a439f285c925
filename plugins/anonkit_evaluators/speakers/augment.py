"""More speakers and more microphones out of a small training set."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import soxr

if TYPE_CHECKING:
    from anonkit.interfaces import Samples


def change_speed(samples: Samples, factor: float) -> Samples:
    """Play faster or slower, which moves pitch and formants as another speaker would."""
    return np.asarray(soxr.resample(samples, factor, 1.0), np.float32)


def change_room(samples: Samples, rng: np.random.Generator) -> Samples:
    """Apply a random equalizer, a short reverberation and coloured noise."""
    size = 1 << (len(samples) + 4000).bit_length()
    position = np.sqrt(np.linspace(0, 1, size // 2 + 1))

    def colour(decibels: float) -> np.ndarray:
        return np.asarray(
            10 ** (np.interp(position, np.linspace(0, 1, 8), rng.normal(0, decibels, 8)) / 20)
        )

    tail = rng.normal(size=4000) * np.exp(-np.arange(4000) / rng.uniform(100, 900))
    response = tail / np.linalg.norm(tail) * rng.uniform(0, 0.4)
    response[0] = 1
    speech = np.fft.rfft(samples, size) * np.fft.rfft(response, size) * colour(3)
    noise = np.fft.rfft(rng.normal(size=size)) * colour(6) / (0.1 + position)
    wet, hiss = (np.fft.irfft(spectrum)[: len(samples)] for spectrum in (speech, noise))
    level = wet.std() / hiss.std() * 10 ** (-rng.uniform(20, 50) / 20)
    return np.asarray(wet + level * hiss, np.float32)
