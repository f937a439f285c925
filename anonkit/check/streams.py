"""Recordings as the listener hears them: at a usual level, and in pieces."""

from collections.abc import Iterable, Iterator

import numpy as np

from anonkit.audio import Recording
from anonkit.audio.clips import join, split
from anonkit.audio.level import comfortable_gain
from anonkit.evaluation import RATE, Array
from anonkit.interfaces import Samples

_FRAME = RATE // 50
_SILENT = 10 ** (-75 / 20)
_SHORTEST_SILENCE = 4
"""Frames."""


def levelled(recording: Recording) -> Iterator[Samples]:
    """Yield blocks at `RATE`, with a quiet recording turned up."""
    gain = np.float32(comfortable_gain(recording.level))
    return (block * gain for block in recording.blocks(RATE))


def pieces(recording: Recording, longest: float) -> Iterator[tuple[int, Samples]]:
    """Cut a recording in its pauses, and yield each piece after the sample where it starts."""
    start = 0
    for piece in join(split(levelled(recording), RATE, longest), RATE):
        if len(piece):
            yield start, piece
        start += len(piece)


class Reader:
    """Takes stretches out of a stream, in order of their starts. Silence follows the end."""

    def __init__(self, blocks: Iterable[Samples]) -> None:
        self._blocks = iter(blocks)
        self._held, self._first = np.zeros(0, np.float32), 0

    def read(self, start: int, length: int) -> Samples:
        while True:
            passed = min(start - self._first, len(self._held))
            self._held, self._first = self._held[passed:], self._first + passed
            if self._first == start and len(self._held) >= length:
                return self._held[:length]
            block = next(self._blocks, np.zeros(RATE, np.float32))
            self._held = np.concatenate([self._held, block])


def louder(samples: Samples, level: float) -> Array:
    """Tell for each sample whether the 20 ms frame around it is above a level."""
    frames = np.pad(samples, (0, -len(samples) % _FRAME)).reshape(-1, _FRAME)
    return np.repeat(frames.std(axis=1) > level, _FRAME)[: len(samples)]


def silences(samples: Samples) -> list[tuple[int, int]]:
    """Return the runs of samples that may have been muted. Lossy coding leaves them almost zero."""
    quiet = runs(~louder(samples, _SILENT))
    return [(start, stop) for start, stop in quiet if stop - start >= _SHORTEST_SILENCE * _FRAME]


def censored(original: Samples, output: Samples) -> Samples:
    """Silence the original wherever the output is silent, so that no report gives that away."""
    original = original.copy()
    for start, stop in silences(output):
        original[start:stop] = 0
    return original


def runs(mask: Array) -> list[tuple[int, int]]:
    """Return the start and the stop of each run of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
