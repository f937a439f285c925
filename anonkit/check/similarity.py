"""How similar each stretch of an output is to its source speaker.

A stretch is compared with the speaker's other speech and not with its own original, because equal
words raise a cosine too. The result is 0 for a stranger's voice, and 1 for the original stretch.
"""

import numpy as np
from scipy.ndimage import binary_opening

from anonkit.check.calibration import SimilarityCalibration
from anonkit.evaluation import RATE, Array

SIMILAR = 0.7
"""The similarity from which a stretch is worth listening to."""
RECOGNIZABLE = 0.8
"""The similarity that is a leak, if it is the mean of `SUSTAINED` stretches in a row."""
SUSTAINED = 3

_MEAN_FIT, _STRETCH_FIT = 0.17, 0.25
"""The fit from which a transform counts: as the mean of a recording, and in single stretches."""
_FIT_PLUS_COSINE = 0.55
_USUAL_SECONDS, _SHORTEST_SECONDS = 2.0, 0.7
_SEARCH_RADIUS, _REFERENCES = 150, 5
"""Stretches to either side that are searched for the same speaker, and how many are taken."""


def split_speech(speech: Array) -> list[Array]:
    """Return the sample indices of each stretch. Even a brief remark gives two, to compare."""
    indices = np.flatnonzero(speech)
    seconds = len(indices) / RATE
    count = min(max(2, round(seconds / _USUAL_SECONDS)), int(seconds / _SHORTEST_SECONDS))
    return np.array_split(indices, count) if count else []


def similarities(original: Array, output: Array, calibration: SimilarityCalibration) -> Array:
    """Take the unit embeddings of two or more stretches, and return the similarity of each."""
    values = np.empty(len(original))
    for number, (before, after) in enumerate(zip(original, output, strict=True)):
        first = max(0, number - _SEARCH_RADIUS)
        others = np.delete(original[first : number + _SEARCH_RADIUS], number - first, axis=0)
        count = min(_REFERENCES, -(-len(others) // 3))
        speaker = others[np.argsort(others @ before)[-count:]].mean(0)
        stranger = calibration.stranger @ speaker
        # Someone who speaks only once has no other speech, and must not make every voice a match.
        full_scale = max(before @ speaker - stranger, calibration.gap / 2)
        values[number] = (after @ speaker - stranger) / full_scale
    return values


def recognizable(values: Array) -> Array:
    """Tell for each stretch whether it lies in a run that keeps the source voice."""
    found = np.zeros(len(values), bool)
    for first in range(len(values) - SUSTAINED + 1):
        if values[first : first + SUSTAINED].clip(max=1).mean() >= RECOGNIZABLE:
            found[first : first + SUSTAINED] = True
    return found


def reversible(
    original: Array, restored: Array, fits: Array, calibration: SimilarityCalibration
) -> Array:
    """Tell for each stretch whether undoing a transform gives back the speaker.

    Two seconds are too short for an embedding alone to show that, so the transform must also fit
    the spectrogram. Both must hold for the mean of the recording, or for `SUSTAINED` stretches.
    """
    stranger = original @ calibration.stranger
    sums = fits + ((original * restored).sum(1) - stranger) / (1 - stranger + 1e-9)
    each = (fits >= _STRETCH_FIT) & (sums >= _FIT_PLUS_COSINE)
    if len(fits) == 1:
        return np.asarray(each)
    if fits.mean() >= _MEAN_FIT and sums.mean() >= _FIT_PLUS_COSINE:
        return np.asarray(fits >= _MEAN_FIT)
    return np.asarray(binary_opening(each, np.ones(SUSTAINED)))
