"""Changing the sample rate of a stream."""

from collections.abc import Iterable, Iterator

import av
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


class LowLatencyResampler:
    """FFmpeg's resampler. It holds back a steady 1 or 2 ms, where soxr holds up to 115 ms."""

    def __init__(self, old: int, new: int) -> None:
        self._old, self._new = old, new
        self._resampler = av.AudioResampler("flt", "mono", new)
        self.delay = 0.0 if old == new else 17 / min(old, new)
        """Seconds: half of the filter's 32 taps, and one for rounding."""

    def __call__(self, samples: Samples) -> Samples:
        if self._old == self._new or not len(samples):
            return samples
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.rate = self._old
        parts = [each.to_ndarray()[0] for each in self._resampler.resample(frame)]
        return np.concatenate([samples[:0], *parts], dtype=np.float32)
