"""Cutting a long recording in its pauses, and joining the clips again."""

from collections.abc import Iterable, Iterator

import numpy as np

from anonkit.interfaces import Samples

_OVERLAP = 0.02
"""Seconds that neighbouring clips share, for a cross-fade."""


def split(blocks: Iterable[Samples], rate: int, longest: float) -> Iterator[Samples]:
    """Yield overlapping clips of at most `longest` seconds. No cut leaves a mere scrap."""
    overlap = round(_OVERLAP * rate)
    most = longest * rate
    waiting: list[Samples] = []
    length = 0
    for block in blocks:
        waiting.append(block)
        length += len(block)
        while length > most:
            samples = np.concatenate(waiting)
            cut = _quietest(samples, int(most * 0.5), int(most * 0.9), overlap)
            yield samples[: cut + overlap]
            waiting, length = [samples[cut:]], length - cut
    yield np.concatenate(waiting)


def _quietest(samples: Samples, start: int, stop: int, frame: int) -> int:
    """Return the start of the frame in the middle of the quietest fifth of a second."""
    count = (stop - start) // frame
    powers = samples[start : start + count * frame].reshape(count, frame).var(axis=1)
    window = np.hanning(min(count, 11) + 2)[1:-1]
    return start + frame * (int(np.convolve(powers, window, "valid").argmin()) + len(window) // 2)


def join(clips: Iterable[Samples], rate: int) -> Iterator[Samples]:
    """Undo `split`, fading from each clip into the next."""
    overlap = round(_OVERLAP * rate)
    fade = np.linspace(0, 1, overlap, dtype=np.float32)
    tail = None
    for clip in clips:
        if tail is not None:
            clip = np.concatenate([tail + fade * (clip[:overlap] - tail), clip[overlap:]])
        yield clip[:-overlap]
        tail = clip[-overlap:]
    if tail is not None:
        yield tail
