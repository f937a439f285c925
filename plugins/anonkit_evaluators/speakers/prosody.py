"""Features of melody, loudness and timing, with nothing of the timbre."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from anonkit.evaluation import Judge
from anonkit_evaluators.pitch import pitch_track
from anonkit_evaluators.speakers.model import SpeakerModel

if TYPE_CHECKING:
    from anonkit import Samples
    from anonkit.evaluation import Array

_HOP = 160
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_RHYTHM_HERTZ = (0.5, 1, 2, 3, 4, 5, 6, 8, 12, 20, 50)


class ProsodyModel(SpeakerModel):
    judge = Judge(name="prosody statistics", version="1")

    def extract(self, samples: Samples) -> Array:
        frames = samples[: len(samples) // _HOP * _HOP].reshape(-1, _HOP)
        power = np.convolve(frames.var(1), np.ones(3) / 3, "same")
        loudness = np.log10(power / (np.quantile(power, 0.95) + 1e-12) + 1e-4)
        hertz = pitch_track(samples)[: len(frames)]
        voiced, pause = hertz > 0, loudness < -2.5
        pitch = np.log2(hertz.clip(1))
        centre = np.median(pitch[voiced]) if voiced.any() else 7.3
        both = voiced[1:] & voiced[:-1]
        melody = np.where(voiced, pitch - centre, 0)
        return np.concatenate(
            [
                [centre, voiced.mean(), pause.mean()],
                _spread(melody[voiced]),
                _spread(np.diff(pitch)[both]),
                _spread(np.log(1e-3 + abs(np.diff(pitch, 2)[both[1:] & both[:-1]]))),
                _spread(loudness[voiced]),
                _spread(np.diff(loudness)[~pause[1:]]),
                *(_durations(state) for state in (voiced, pause, ~voiced & ~pause)),
                _rhythm(loudness),
                _rhythm(melody),
            ]
        )


def _spread(values: Array) -> Array:
    return np.quantile(values, _QUANTILES) if len(values) else np.zeros(len(_QUANTILES))


def _durations(state: Array) -> Array:
    """How often a state begins, and how long it lasts."""
    edges = np.flatnonzero(np.diff(state, prepend=False, append=False))
    lengths = edges[1::2] - edges[::2]
    return np.append(_spread(np.log(lengths)), len(lengths) / len(state))


def _rhythm(contour: Array) -> Array:
    """The log share of a contour's movement in each band of rates."""
    size = max(len(contour), 400)
    power = abs(np.fft.rfft(contour - contour.mean(), size)) ** 2
    bands = np.histogram(np.fft.rfftfreq(size, 0.01), _RHYTHM_HERTZ, weights=power)[0]
    return np.asarray(np.log(bands / (bands.sum() + 1e-12) + 1e-4))
