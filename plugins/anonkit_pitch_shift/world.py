"""Analysis and resynthesis with the WORLD vocoder."""

import numpy as np
from numpy.typing import NDArray

from anonkit import Samples
from anonkit_models.world import load_pyworld

_FRAME_MS = 10.0
_BINS = 257
_LOWEST_PITCH = 50.0
"""Hz. WORLD needs a whole period to fit in the window that `_BINS` implies."""

_APERIODICITY_HZ, _APERIODICITY_DB = (0, 3000, 8000), (-60, -6, 0)
"""The share of noise in voiced sounds: the same for everyone, so the speaker's own is dropped."""


def shift(samples: Samples, rate: int, pitch: float, formants: float) -> Samples:
    """Scale pitch and formant frequencies. All the output is synthesized, unvoiced sounds too."""
    world = load_pyworld()
    signal = np.pad(samples.astype(np.float64), (0, rate // 20))
    f0, times = world.dio(signal, rate, frame_period=_FRAME_MS, speed=4)
    f0 = world.stonemask(signal, f0, times, rate)
    envelope = _stretch(world.cheaptrick(signal, f0, times, rate), formants)
    decibels = np.interp(np.linspace(0, rate / 2, _BINS), _APERIODICITY_HZ, _APERIODICITY_DB)
    aperiodicity = np.where(f0[:, None] > 0, 10 ** (decibels / 20), 1.0)
    new_f0 = np.where(f0 > 0, np.maximum(f0 * pitch, _LOWEST_PITCH), 0)
    output = world.synthesize(new_f0, envelope, aperiodicity, rate, _FRAME_MS)
    return np.asarray(output[: len(samples)], np.float32)


def _stretch(spectra: NDArray[np.float64], factor: float) -> NDArray[np.float64]:
    """Move what lay at each frequency to `factor` times that frequency, in `_BINS` bins."""
    top = spectra.shape[1] - 1
    source = np.minimum(np.linspace(0, top, _BINS) / factor, top)
    below = np.minimum(source.astype(int), top - 1)
    share = source - below
    return np.ascontiguousarray(spectra[:, below] * (1 - share) + spectra[:, below + 1] * share)
