"""Recordings as the models get them: at 16 kHz, at a usual level, and in pieces."""

from collections.abc import Iterable, Iterator

import numpy as np

from anonkit.audio import Recording
from anonkit.audio.clips import join, split
from anonkit.audio.level import comfortable_gain
from anonkit.evaluation import RATE, Array
from anonkit.interfaces import Samples
from anonkit.utils.masks import true_runs

FRAME = RATE // 50
SILENT_DB = -75
"""Lossy coding leaves a muted span below this level, but not at zero."""
_SHORTEST_SILENCE = 4 * FRAME


def normalized_blocks(recording: Recording) -> Iterator[Samples]:
    """Yield blocks at `RATE`, with the gain that `run` gives a quiet or a loud recording."""
    gain = np.float32(comfortable_gain(recording.level))
    return (block * gain for block in recording.blocks(RATE))


def split_at_pauses(blocks: Iterable[Samples], longest: float) -> Iterator[tuple[int, Samples]]:
    """Cut audio at 16 kHz into pieces of at most `longest` seconds, each with its first sample."""
    pieces = join(split(blocks, RATE, longest), RATE)
    start, piece = 0, next(pieces)
    for following in pieces:
        if len(following) <= FRAME:  # The end of the last cross-fade.
            piece = np.concatenate([piece, following])
        else:
            yield start, piece
            start, piece = start + len(piece), following
    yield start, piece


class StreamReader:
    """Reads spans of a stream, in order of their starts. Silence follows the end."""

    def __init__(self, blocks: Iterable[Samples]) -> None:
        self._blocks = iter(blocks)
        self._buffer, self._first = np.zeros(0, np.float32), 0

    def read(self, start: int, length: int) -> Samples:
        while True:
            skipped = min(start - self._first, len(self._buffer))
            self._buffer, self._first = self._buffer[skipped:], self._first + skipped
            if self._first == start and len(self._buffer) >= length:
                return self._buffer[:length]
            block = next(self._blocks, np.zeros(RATE, np.float32))
            self._buffer = np.concatenate([self._buffer, block])


def sample_levels(samples: Samples) -> Array:
    """Return for each sample the level, in dBFS, of its 20 ms frame."""
    frames = np.pad(samples, (0, -len(samples) % FRAME)).reshape(-1, FRAME)
    return np.repeat(10 * np.log10(frames.var(axis=1) + 1e-20), FRAME)[: len(samples)]


def silences(samples: Samples) -> list[slice]:
    """Return the runs of samples that may have been muted."""
    runs = true_runs(sample_levels(samples) <= SILENT_DB)
    return [run for run in runs if run.stop - run.start >= _SHORTEST_SILENCE]


def mute_like(original: Samples, output: Samples) -> Samples:
    """Silence the original wherever the output is silent, so that no report reveals muted words."""
    original = original.copy()
    for run in silences(output):
        original[run] = 0
    return original
