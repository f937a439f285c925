"""Reading the segments of long recordings, without decoding a whole recording for each."""

from collections import deque
from threading import Event, Lock

import numpy as np

from anonkit.audio import Recording
from anonkit.errors import AnonkitError
from anonkit.interfaces import Samples
from anonkit.pipeline.jobs import Job
from anonkit.utils.files import file_stamp

_MAX_OVERSHOOT = 0.5
"""Seconds by which a segment may end after its recording, as in Kaldi's extract-segments."""


class _Cursor:
    """A decoder that only moves forward, with the samples from `offset` on in a buffer."""

    def __init__(self, key: object, recording: Recording, rate: int) -> None:
        self.key, self.recording, self.offset = key, recording, 0
        self._blocks = recording.blocks(rate)
        self._buffer: Samples = np.zeros(0, np.float32)

    def read(self, first: int, last: int) -> Samples:
        parts, end = [self._buffer], self.offset + len(self._buffer)
        while end < last:
            if end <= first:
                parts, self.offset = [], end
            parts.append(block := next(self._blocks))
            end += len(block)
        self._buffer, self.offset = np.concatenate(parts)[first - self.offset :], first
        return self._buffer[: last - first]


class SegmentReader:
    """Keeps up to `size` decoders open. Any thread may read; ascending order is the fastest."""

    def __init__(self, size: int) -> None:
        self._idle: deque[_Cursor] = deque(maxlen=size)
        self._lock = Lock()

    def read(self, job: Job, rate: int, stop: Event) -> tuple[Recording, Samples]:
        """Return a job's whole recording, and its segment as mono samples."""
        assert job.segment
        key = job.source, file_stamp(job.source), job.track, job.channel, rate, stop
        first = round(job.segment.start * rate)
        with self._lock:
            usable = (each for each in self._idle if each.key == key and each.offset <= first)
            if cursor := next(usable, None):
                self._idle.remove(cursor)
        if not cursor:
            recording = Recording.from_file(job.source, job.track, job.channel, stop=stop)
            cursor = _Cursor(key, recording, rate)
        length = cursor.recording.length_at(rate)
        end = length if job.segment.end is None else round(job.segment.end * rate)
        if first >= min(end, length) or end > length + _MAX_OVERSHOOT * rate:
            raise AnonkitError(
                f"ends at {length / rate:.1f} s, and so lacks the segment '{job.segment}'"
            )
        samples = cursor.read(first, min(end, length))
        with self._lock:
            self._idle.append(cursor)
        return cursor.recording, samples

    def close(self) -> None:
        self._idle.clear()
