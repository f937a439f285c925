"""What is said in each phrase."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from anonkit import Recognizer, Samples
from anonkit_respeak.text import outside_loops
from anonkit_respeak.timeline import RATE, Span

_MARGIN = round(0.25 * RATE)
"""Samples added on either side of a phrase, since the detector is late for soft sounds."""


def transcribe_phrases(
    recognizer: Recognizer[Any], samples: Samples, spans: Sequence[Span]
) -> list[str]:
    """Return a text for each span. They are transcribed together, without the pauses between."""
    if not spans:
        return []
    middles = [(a.stop + b.start) // 2 for a, b in pairwise(spans)]
    pieces = [
        samples[max(low, span.start - _MARGIN) : min(high, span.stop + _MARGIN)]
        for span, low, high in zip(spans, [0, *middles], [*middles, len(samples)], strict=True)
    ]
    words = recognizer.transcribe(np.concatenate(pieces), "en").words
    boundaries = np.cumsum([len(piece) for piece in pieces])[:-1] / RATE
    phrases: list[list[str]] = [[] for _ in spans]
    for position in outside_loops([word.text for word in words]):
        # By its end, since Whisper often counts the silence before a word as part of it.
        phrases[np.searchsorted(boundaries, words[position].end)].append(words[position].text)
    return [" ".join(phrase) for phrase in phrases]
