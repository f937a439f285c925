"""How like its source speaker each stretch of an output sounds.

A stretch is compared with the speaker's other speech and not with its own original, because equal
words raise a cosine too. The result is 0 for a stranger's voice, and 1 for the original stretch.
"""

import numpy as np

from anonkit.check.scale import Scale
from anonkit.evaluation import RATE, Array, unit

ALIKE = 0.7
"""The likeness from which a stretch is worth listening to."""
RECOGNIZABLE = 0.8
"""The likeness that is a leak, if it is the mean of `SUSTAINED` stretches in a row."""
SUSTAINED = 3

_USUAL, _SHORTEST = 2.0, 0.7
"""Seconds of speech in a stretch."""
_REACH, _REFERENCES = 150, 5
"""Stretches to either side that are searched for the same speaker, and how many are taken."""


def cut(speech: Array) -> list[Array]:
    """Return the sample numbers of each stretch. Even a brief remark gives two, to compare."""
    places = np.flatnonzero(speech)
    seconds = len(places) / RATE
    count = min(max(2, round(seconds / _USUAL)), int(seconds / _SHORTEST))
    return np.array_split(places, count) if count else []


def likeness(original: Array, output: Array, scale: Scale) -> Array:
    """Take the speaker vectors of two or more stretches, and return the likeness of each."""
    original, output = unit(original), unit(output)
    values = np.empty(len(original))
    for number, (before, after) in enumerate(zip(original, output, strict=True)):
        first = max(0, number - _REACH)
        others = np.delete(original[first : number + _REACH], number - first, axis=0)
        count = min(_REFERENCES, -(-len(others) // 3))
        speaker = others[np.argsort(others @ before)[-count:]].mean(0)
        stranger = scale.stranger @ speaker
        # Someone who speaks only once has no other speech, and must not make every voice a match.
        own = max(before @ speaker - stranger, scale.gap / 2)
        values[number] = (after @ speaker - stranger) / own
    return values


def recognizable(values: Array) -> Array:
    """Tell for each stretch whether it lies in a run that keeps the source voice."""
    found = np.zeros(len(values), bool)
    for first in range(len(values) - SUSTAINED + 1):
        if values[first : first + SUSTAINED].clip(max=1).mean() >= RECOGNIZABLE:
            found[first : first + SUSTAINED] = True
    return found
