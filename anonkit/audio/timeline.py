"""Keeping audio where its timestamps put it, as a player does.

In a video the audio may start late, drop out or run on a clock of its own. Laid end to end, its
frames would drift away from the picture, and from the times that a viewer notes down.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
import numpy as np

_TOLERANCE = 0.01
_LONGEST_OVERLAP = 0.1
"""Seconds. Timestamps that go back further have started again, and no audio is dropped for them."""

_STEADY = 25
"""Frames that must all be late, or all early. Recorders' timestamps jitter."""


def picture_of(container: av.container.InputContainer) -> av.VideoStream | None:
    """Return the first track of moving pictures. Cover art is none."""
    art = av.stream.Disposition.attached_pic
    return next((s for s in container.streams.video if not s.disposition & art), None)


def origin(container: av.container.InputContainer) -> Fraction | None:
    """Return the timestamp, in seconds, of a video's first moment. Audio alone has none."""
    if not (picture := picture_of(container)):
        return None
    starts = [
        track.start_time * track.time_base
        for track in (container.streams.audio[0], picture)
        if track.start_time is not None and track.time_base
    ]
    return Fraction(min(starts, default=0))


def corrections(
    frames: Iterable[av.AudioFrame], start: Fraction | None
) -> Iterator[tuple[av.AudioFrame, float]]:
    """Yield each frame with the seconds of silence due before it or, if negative, to drop."""
    corrected = 0.0
    for frame, least, most in _lateness(frames, start):
        change = min(max(least, corrected), most) - corrected
        if abs(change) <= _TOLERANCE:
            change = 0.0
        elif change < -_LONGEST_OVERLAP:
            corrected, change = corrected + change, 0.0
        change = max(change, -frame.samples / frame.rate)
        corrected += change
        yield frame, change


def silence(seconds: float, like: av.AudioFrame) -> Iterator[av.AudioFrame]:
    """Yield silent frames, of at most a second each."""
    length = round(seconds * like.rate)
    for at in range(0, length, like.rate):
        zeros = np.zeros((1, min(like.rate, length - at) * like.layout.nb_channels), np.float32)
        frame = av.AudioFrame.from_ndarray(zeros, "flt", like.layout)
        frame.rate = like.rate
        yield frame


def shortened(frame: av.AudioFrame, seconds: float) -> Iterator[av.AudioFrame]:
    """Yield what is left of a frame without its first `seconds`."""
    (packed,) = av.AudioResampler("flt", frame.layout, frame.rate).resample(frame)
    rest = packed.to_ndarray()[:, round(seconds * frame.rate) * frame.layout.nb_channels :]
    if rest.size:
        packed = av.AudioFrame.from_ndarray(rest, "flt", frame.layout)
        packed.rate = frame.rate
        yield packed


def _lateness(
    frames: Iterable[av.AudioFrame], start: Fraction | None
) -> Iterator[tuple[av.AudioFrame, float, float]]:
    """Yield each frame with the least and the most by which it and the next ones are late."""
    waiting: deque[av.AudioFrame] = deque()
    late: deque[float] = deque()
    due, last = None if start is None else float(start), 0.0
    for frame in frames:
        due = (frame.time or 0.0) if due is None else due
        last = last if frame.time is None else frame.time - due
        due += frame.samples / frame.rate
        waiting.append(frame)
        late.append(last)
        if len(waiting) == _STEADY:
            yield waiting.popleft(), min(late), max(late)
            late.popleft()
    for frame in waiting:
        yield frame, min(late), max(late)
