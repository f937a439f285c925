"""Loudness: measuring it, choosing it and keeping peaks below full scale."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from anonkit.audio.types import Samples

CEILING = 0.8
"""The highest peak. The headroom above it is for the overshoot of resampling."""

_MIN_LEVEL_DB, _MAX_LEVEL_DB = -30.0, -16.0
_SILENCE_DB = -65.0
_MAX_GAIN_DB = 25.0
_FRAME = 2048

_LIVE_RMS, _MAX_LIVE_GAIN = 0.1, 100.0
_LIVE_SILENCE_DB = -85.0
_ABOVE_NOISE = 10
"""A block counts as speech with this many times the power of the last second's quietest."""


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


class AutomaticGain:
    """Brings live speech to -20 dBFS from the past alone, given blocks of a fixed size.

    The level is that of the last 3 s that stood out from the noise, so a pause changes nothing.
    """

    def __init__(self, rate: int, block: int) -> None:
        self._recent: deque[float] = deque(maxlen=max(2, rate // block))
        self._speech: deque[float] = deque(maxlen=max(1, 3 * rate // block))
        self._gain = 1.0

    def __call__(self, block: Samples) -> Samples:
        previous, power = self._gain, float(block.var(dtype=np.float64))
        if power > 10 ** (_LIVE_SILENCE_DB / 10):
            self._recent.append(power)
            if power > _ABOVE_NOISE * min(self._recent):
                self._speech.append(power)
                # Capping the loudest tenth keeps a bang from turning the speech down.
                powers = np.sort(self._speech)
                powers = np.minimum(powers, powers[len(powers) * 9 // 10])
                level = powers[powers > powers.mean() / 10].mean()
                self._gain = min(float(_LIVE_RMS / np.sqrt(level)), _MAX_LIVE_GAIN)
        return block * np.linspace(previous, self._gain, len(block), dtype=np.float32)
