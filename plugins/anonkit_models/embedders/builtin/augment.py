"""Data augmentation: speed perturbation, equalization, reverberation and noise."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import soxr

if TYPE_CHECKING:
    from anonkit.interfaces import Samples


def change_speed(samples: Samples, factor: float) -> Samples:
    """Play faster or slower, which moves pitch and formants as another speaker would."""
    return np.asarray(soxr.resample(samples, factor, 1.0), np.float32)


def add_reverb_and_noise(samples: Samples, rng: np.random.Generator) -> Samples:
    """Apply a random equalizer, a short reverberation and coloured noise."""
    size = 1 << (len(samples) + 4000).bit_length()
    position = np.sqrt(np.linspace(0, 1, size // 2 + 1))

    def random_eq(decibels: float) -> np.ndarray:
        return np.asarray(
            10 ** (np.interp(position, np.linspace(0, 1, 8), rng.normal(0, decibels, 8)) / 20)
        )

    tail = rng.normal(size=4000) * np.exp(-np.arange(4000) / rng.uniform(100, 900))
    response = tail / np.linalg.norm(tail) * rng.uniform(0, 0.4)
    response[0] = 1
    speech = np.fft.rfft(samples, size) * np.fft.rfft(response, size) * random_eq(3)
    noise = np.fft.rfft(rng.normal(size=size)) * random_eq(6) / (0.1 + position)
    wet, hiss = (np.fft.irfft(spectrum)[: len(samples)] for spectrum in (speech, noise))
    level = wet.std() / hiss.std() * 10 ** (-rng.uniform(20, 50) / 20)
    return np.asarray(wet + level * hiss, np.float32)
