"""Where phrases lie in a clip, and putting their new sound there."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anonkit import Samples
from anonkit.utils.masks import true_runs

RATE = 16000
OVERRUN = round(0.3 * RATE)
"""How far a phrase may reach into the pause after it, before it has to be said faster."""


class Span(NamedTuple):
    """Positions in samples."""

    start: int
    stop: int


def find_phrases(is_speech: NDArray[np.bool_], shortest_pause: float) -> list[Span]:
    """Join stretches of speech that are less than `shortest_pause` seconds apart."""
    phrases: list[Span] = []
    for run in true_runs(is_speech):
        span = Span(run.start, run.stop)
        joins = phrases and span.start - phrases[-1].stop < shortest_pause * RATE
        phrases.append(Span(phrases.pop().start, span.stop) if joins else span)
    return phrases


def arrange(
    texts: Sequence[str],
    spans: Sequence[Span],
    length: int,
    synthesize: Callable[[str, int], Samples],
) -> Samples:
    """Start each text where its span does, in silence. `synthesize` gets a limit in samples."""
    output = np.zeros(length, np.float32)
    limits = [*(span.start for span in spans), length][1:]
    for text, span, limit in zip(texts, spans, limits, strict=True):
        sound = synthesize(text, min(span.stop + OVERRUN, limit) - span.start)
        output[span.start : span.start + len(sound)] = sound
    return output
