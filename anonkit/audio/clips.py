"""Cutting a long recording in its pauses, and joining the clips again."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from anonkit.audio.types import Samples

_OVERLAP = 0.02
"""Seconds that neighbouring clips share, for a cross-fade."""


def split(blocks: Iterable[Samples], rate: int, longest: float) -> Iterator[Samples]:
    """Yield overlapping clips of at most `longest` seconds. No cut leaves a tiny clip."""
    return (clip for _, clip in split_at(blocks, rate, longest, ()))


def split_at(
    blocks: Iterable[Samples], rate: int, longest: float, changes: Sequence[float]
) -> Iterator[tuple[int, Samples]]:
    """Like `split`, but also cut at each of `changes`, which are seconds at least 0.05 apart.

    Each clip comes with the number of changes before it.
    """
    overlap = round(_OVERLAP * rate)
    max_length = longest * rate
    stops = [round(change * rate) - overlap // 2 for change in changes]
    pending: list[Samples] = []
    length = start = passed = 0
    for block in blocks:
        pending.append(block)
        length += len(block)
        while True:
            due = passed < len(stops) and stops[passed] - start + overlap < min(length, max_length)
            if not due and length <= max_length:
                break
            samples = np.concatenate(pending)
            if due:
                cut = stops[passed] - start
            else:
                cut = _quietest(samples, int(max_length * 0.5), int(max_length * 0.9), overlap)
            yield passed, samples[: cut + overlap]
            pending, length, start = [samples[cut:]], length - cut, start + cut
            passed += due
    yield passed, np.concatenate(pending)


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
