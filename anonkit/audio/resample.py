"""Changing the sample rate of a stream."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from anonkit.audio.types import Samples


def resample(blocks: Iterable[Samples], old: int, new: int, length: int) -> Iterator[Samples]:
    """Yield exactly `length` samples at the new rate, whichever way the resampler rounds."""
    for block in blocks if old == new else _convert(blocks, old, new):
        if len(block := block[:length]):
            length -= len(block)
            yield block
    if length:
        yield np.zeros(length, np.float32)


def _convert(blocks: Iterable[Samples], old: int, new: int) -> Iterator[Samples]:
    stream = soxr.ResampleStream(old, new, 1)
    for block in blocks:
        yield stream.resample_chunk(block)
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
