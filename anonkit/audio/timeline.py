"""Keeping audio where its timestamps put it, as a player does.

Audio may start late, pause or run on a clock of its own. Simply concatenated, its frames would
drift away from the video, and from the times that a listener notes down.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer

from anonkit.audio.container import format_name, video_stream

_TOLERANCE = 0.01
_MAX_OVERLAP = 0.1
"""Seconds. Timestamps that go back further have started again, and no audio is dropped for them."""

_MAX_JITTER = 0.1
_JITTER_WINDOW = 25
"""Frames that must all be late, or all early, before their timestamps are believed."""

_LATE_START = 0.2, 60.0
"""Seconds. Less is a codec's delay, and more is the clock of a broadcast that was joined late."""


def origin(container: InputContainer, stream: av.stream.Stream) -> Fraction | None:
    """Return the timestamp, in seconds, that a player shows as 0:00. None is the first frame."""
    if video := video_stream(container):
        starts = map(_start, (video, *container.streams.audio))
        return min((start for start in starts if start is not None), default=Fraction(0))
    counts_from_zero = format_name(container) in ("matroska", "mov", "ogg")
    late = _LATE_START[0] < (_start(stream) or 0) <= _LATE_START[1]
    return Fraction(0) if counts_from_zero and late else None


def max_gap(container: InputContainer) -> float:
    """Return the seconds beyond which a jump in the timestamps is a new clock, and no pause."""
    if format_name(container) in ("mpeg", "mpegts"):
        return 10.0
    stated = container.duration_estimation_method != "bitrate" and container.duration
    return max(10.0, stated / av.time_base) if stated else math.inf


def align(
    frames: Iterable[av.AudioFrame], start: Fraction | None, longest_gap: float
) -> Iterator[tuple[av.AudioFrame, float]]:
    """Yield each frame, trimmed if it is early, with the seconds of silence due before it."""
    corrected = 0.0
    for frame, least, most in _lateness(frames, start):
        change = min(max(least, corrected), most) - corrected
        if abs(change) <= _TOLERANCE:
            change = 0.0
        elif not -_MAX_OVERLAP <= change <= longest_gap:
            corrected, change = corrected + change, 0.0
        change = max(change, -frame.samples / frame.rate)
        corrected += change
        if change >= 0:
            yield frame, change
        elif rest := _trim(frame, -change):
            yield rest, 0.0


def silence(seconds: float, like: av.AudioFrame) -> Iterator[av.AudioFrame]:
    """Yield silent frames, of at most a second each."""
    length = round(seconds * like.rate)
    for at in range(0, length, like.rate):
        zeros = np.zeros((1, min(like.rate, length - at) * like.layout.nb_channels), np.float32)
        frame = av.AudioFrame.from_ndarray(zeros, "flt", like.layout)
        frame.rate = like.rate
        yield frame


def _start(stream: av.stream.Stream) -> Fraction | None:
    return None if stream.start_time is None else stream.start_time * stream.time_base


def _trim(frame: av.AudioFrame, seconds: float) -> av.AudioFrame | None:
    """Return what is left of a frame without its first `seconds`."""
    (packed,) = av.AudioResampler("flt", frame.layout, frame.rate).resample(frame)
    rest = packed.to_ndarray()[:, round(seconds * frame.rate) * frame.layout.nb_channels :]
    if not rest.size:
        return None
    packed = av.AudioFrame.from_ndarray(rest, "flt", frame.layout)
    packed.rate = frame.rate
    return packed


def _lateness(
    frames: Iterable[av.AudioFrame], start: Fraction | None
) -> Iterator[tuple[av.AudioFrame, float, float]]:
    """Yield each frame with the least and the most by which it and the next ones are late."""
    waiting: deque[av.AudioFrame] = deque()
    late: deque[float] = deque()
    zero = None if start is None else float(start)
    elapsed = last = 0.0
    for frame in frames:
        if (time := frame.time) is not None:
            zero = time - elapsed if zero is None else zero
            last = time - zero - elapsed
        elapsed += frame.samples / frame.rate
        waiting.append(frame)
        late.append(last)
        if len(waiting) == _JITTER_WINDOW:
            yield waiting.popleft(), min(late), max(late)
            late.popleft()
    # Too few frames remain to tell a small gap from jitter.
    least, most = min(late, default=0.0), max(late, default=0.0)
    for frame in waiting:
        if min(late) > least + _MAX_JITTER:
            least = min(late)
        yield frame, least, most
        late.popleft()
