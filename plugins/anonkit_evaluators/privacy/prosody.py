"""Features of F0, loudness and timing, with nothing of the timbre."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from anonkit import Options
from anonkit.utils.masks import true_runs
from anonkit_evaluators.pitch import pitch_track
from anonkit_models.embedders.base import AveragingEmbedder

if TYPE_CHECKING:
    from anonkit import Samples
    from anonkit.evaluation import Array

_HOP = 160
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_MODULATION_HZ = (0.5, 1, 2, 3, 4, 5, 6, 8, 12, 20, 50)


class ProsodyEmbedder(AveragingEmbedder[Options]):
    name = "prosody statistics"

    def extract(self, samples: Samples) -> Array:
        frames = samples[: len(samples) // _HOP * _HOP].reshape(-1, _HOP)
        power = np.convolve(frames.var(1), np.ones(3) / 3, "same")
        loudness = np.log10(power / (np.quantile(power, 0.95) + 1e-12) + 1e-4)
        f0 = pitch_track(samples)[: len(frames)]
        voiced, pause = f0 > 0, loudness < -2.5
        pitch = np.log2(f0.clip(1))
        centre = np.median(pitch[voiced]) if voiced.any() else 7.3
        both = voiced[1:] & voiced[:-1]
        contour = np.where(voiced, pitch - centre, 0)
        return np.concatenate(
            [
                [centre, voiced.mean(), pause.mean()],
                _quantiles(contour[voiced]),
                _quantiles(np.diff(pitch)[both]),
                _quantiles(np.log(1e-3 + abs(np.diff(pitch, 2)[both[1:] & both[:-1]]))),
                _quantiles(loudness[voiced]),
                _quantiles(np.diff(loudness)[~pause[1:]]),
                *(_durations(state) for state in (voiced, pause, ~voiced & ~pause)),
                _modulation_spectrum(loudness),
                _modulation_spectrum(contour),
            ]
        )


def _quantiles(values: Array) -> Array:
    return np.quantile(values, _QUANTILES) if len(values) else np.zeros(len(_QUANTILES))


def _durations(state: Array) -> Array:
    """How often a state begins, and how long it lasts."""
    lengths = [run.stop - run.start for run in true_runs(state)]
    return np.append(_quantiles(np.log(lengths)), len(lengths) / len(state))


def _modulation_spectrum(contour: Array) -> Array:
    """The log share of a contour's movement in each band of modulation frequencies."""
    size = max(len(contour), 400)
    power = abs(np.fft.rfft(contour - contour.mean(), size)) ** 2
    bands = np.histogram(np.fft.rfftfreq(size, 0.01), _MODULATION_HZ, weights=power)[0]
    return np.asarray(np.log(bands / (bands.sum() + 1e-12) + 1e-4))
