"""Raw 16-bit little-endian mono PCM, from one file descriptor to another."""

import os
from contextlib import suppress

import numpy as np

from anonkit.audio.encode import to_pcm
from anonkit.interfaces import Samples
from anonkit.pipeline.live import LiveStream

_MAX_BACKLOG_SECONDS = 0.25
_MAX_READ_BYTES = 2**20


def run_pipe(stream: LiveStream, source: int, target: int, drop_late: bool = False) -> None:
    """Write each block as soon as it is ready, until the input ends or the reader leaves."""
    block_bytes = 2 * round(stream.delays["block"] * stream.rate)
    # A full pipe must count as a backlog, and at high rates it holds less than the limit.
    max_bytes = max(block_bytes, min(2 * _MAX_BACKLOG_SECONDS * stream.rate, 2**15))
    odd_byte = b""
    with suppress(BrokenPipeError):
        while data := os.read(source, _MAX_READ_BYTES if drop_late else block_bytes):
            is_late, data = len(data) > max_bytes, odd_byte + data
            odd_byte = data[len(data) // 2 * 2 :]
            if is_late:
                stream.report("input that had piled up was dropped")
            else:
                _write(target, stream.process(np.frombuffer(data, "<i2", len(data) // 2)))
        _write(target, stream.flush())
        if odd_byte:
            stream.report("the input ends with half a 16-bit sample")


def _write(target: int, samples: Samples) -> None:
    data = to_pcm(samples).astype("<i2").tobytes()
    while data:
        data = data[os.write(target, data) :]
