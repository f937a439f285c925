"""A pseudo-voice: a donor, made to sound larger or smaller, with a pace of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import soxr
from numpy.typing import NDArray

from anonkit import Samples
from anonkit_respeak.donor import Donor
from anonkit_respeak.text import speakable
from anonkit_respeak.timeline import RATE

_SEMITONES = 0.75, 2.0
"""The least and the most that pitch and formants move, up or down."""
_PACE = 1.0, 1.1
_LONGEST_SYMBOL = 16
"""Frames. Donors linger at commas, for which a phrase has no time."""
_FADE = RATE // 200


@dataclass(frozen=True)
class Voice:
    donor: Donor
    shift: float
    """The factor on every frequency."""
    pace: float

    @classmethod
    def draw(cls, donors: Sequence[Donor], rng: np.random.Generator) -> Self:
        donor = donors[int(rng.integers(len(donors)))]
        semitones = float(rng.choice([-1, 1]) * rng.uniform(*_SEMITONES))
        return cls(donor, 2 ** (semitones / 12), rng.uniform(*_PACE))

    def synthesize(self, text: str, max_samples: int) -> Samples:
        """Speak at the voice's own pace, or as much faster as is needed to fit in `max_samples`."""
        silence = np.zeros(0, np.float32)
        if not (text := speakable(text)):
            return silence
        symbols = self.donor.symbols(text)
        # Playing the sound at another rate shifts it, and the durations make up for that.
        rate = self.donor.rate * self.shift
        max_frames = int(max_samples / RATE * rate / self.donor.hop)
        if len(symbols) > max_frames:  # Nobody speaks that fast, so the recognizer made it up.
            return silence
        natural = np.minimum(self.donor.durations(symbols), _LONGEST_SYMBOL)
        frames = fit_durations(natural * (self.shift / self.pace), max_frames)
        sound = soxr.resample(self.donor.synthesize(symbols, frames), rate, RATE)[:max_samples]
        from_edge = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1])
        return np.asarray(sound * np.minimum(from_edge / _FADE, 1), np.float32)


def fit_durations(durations: NDArray[np.floating], max_frames: int) -> NDArray[np.float32]:
    """Round up to whole frames, shortened as little as needed to fit in `max_frames`."""
    frames = np.maximum(np.ceil(np.linspace(1, 0, 201)[:, None] * durations), 1)
    return np.asarray(frames[np.argmax(frames.sum(axis=1) <= max_frames)], np.float32)
