"""A pseudo-voice: a donor, made to sound larger or smaller, with a pace of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import soxr
from numpy.typing import NDArray

from anonkit import Samples
from anonkit_respeak.donor import Donor
from anonkit_respeak.text import plain
from anonkit_respeak.timeline import RATE

_SEMITONES = 0.75, 2.0
"""The least and the most that pitch and formants move, up or down."""
_PACE = 1.0, 1.1
_LONGEST_SYMBOL = 16
"""Frames. Donors linger at commas, for which a phrase has no room."""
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

    def say(self, text: str, room: int) -> Samples:
        """Speak at the voice's own pace, or as much faster as `room` samples demand."""
        silence = np.zeros(0, np.float32)
        if not (text := plain(text)):
            return silence
        symbols = self.donor.symbols(text)
        # Playing the sound at another rate shifts it, and the durations make up for that.
        rate = self.donor.rate * self.shift
        most = int(room / RATE * rate / self.donor.hop)
        if len(symbols) > most:  # Nobody speaks that fast, so the recognizer made it up.
            return silence
        natural = np.minimum(self.donor.durations(symbols), _LONGEST_SYMBOL)
        frames = fit(natural * (self.shift / self.pace), most)
        sound = soxr.resample(self.donor.speak(symbols, frames), rate, RATE)[:room]
        from_edge = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1])
        return np.asarray(sound * np.minimum(from_edge / _FADE, 1), np.float32)


def fit(durations: NDArray[np.floating], most: int) -> NDArray[np.float32]:
    """Round up to whole frames, after the least shortening that keeps their sum within `most`."""
    frames = np.maximum(np.ceil(np.linspace(1, 0, 201)[:, None] * durations), 1)
    return np.asarray(frames[np.argmax(frames.sum(axis=1) <= most)], np.float32)
