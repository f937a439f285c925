"""Loudness: measuring it, choosing it and keeping peaks below full scale."""

import numpy as np
from numpy.typing import NDArray

from anonkit.audio.types import Samples

CEILING = 0.8
"""The highest peak. The headroom above it is for the overshoot of resampling."""

_MIN_LEVEL_DB, _MAX_LEVEL_DB = -30.0, -16.0
_SILENCE_DB = -65.0
_MAX_GAIN_DB = 25.0
_FRAME = 2048


def frame_powers(channels: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the variance of short frames, shaped (channel, frame)."""
    size = min(_FRAME, channels.shape[1])
    whole = channels[:, : channels.shape[1] // size * size]
    return np.asarray(whole.reshape(len(channels), -1, size).var(axis=2))


def speech_level(powers: NDArray[np.float32]) -> float | None:
    """Return the level in dBFS with pauses left out, or None for a silent recording."""
    audible = powers[powers > 10 ** (_SILENCE_DB / 10)]
    if not len(audible):
        return None
    return float(10 * np.log10(audible[audible > audible.mean() / 10].mean()))


def comfortable_gain(level: float | None) -> float:
    """Return the gain that brings a quiet or a loud recording into the usual range."""
    if level is None:
        return 1.0
    change = min(max(level, _MIN_LEVEL_DB), _MAX_LEVEL_DB) - level
    return float(10 ** (min(change, _MAX_GAIN_DB) / 20))


def match_level(output: Samples, source: Samples) -> Samples:
    """Make a method's output as loud as its input, with a limit on the gain."""
    rms = float(output.std(dtype=np.float64))
    if not rms:
        return np.zeros_like(output)
    return output * np.float32(min(float(source.std()) / rms, 10 ** (_MAX_GAIN_DB / 20)))


def limit(samples: Samples, rate: int) -> Samples:
    """Turn the level down smoothly around each peak above `CEILING`."""
    magnitude = np.abs(samples)
    if magnitude.max() <= CEILING:
        return samples
    starts = np.arange(0, len(samples), rate // 100)
    allowed = CEILING / np.maximum(np.maximum.reduceat(magnitude, starts), CEILING)
    at_edges = np.minimum(np.r_[allowed[0], allowed], np.r_[allowed, allowed[-1]])
    gain = np.interp(np.arange(len(samples)), np.r_[starts, len(samples)], at_edges)
    return np.asarray(samples * gain, np.float32)
