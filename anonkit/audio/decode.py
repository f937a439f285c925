"""Decoding one audio track to blocks of samples, and noting what is missing from it."""

from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from anonkit.audio import timeline
from anonkit.audio.container import format_name, open_media, track_order
from anonkit.audio.integrity import Losses, describe_losses
from anonkit.audio.types import Block
from anonkit.errors import AnonkitError

BLOCK = 2**15
MAX_HOURS = 100

_MP3_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICSBEGIN")
"""Found amid the audio where MP3 files were concatenated, and no sign of damage."""

_DAMAGED = object()
"""Marks the silence that replaces a bad frame."""


class Decoder:
    """One track of a file, counted from 1; by default the one that a player would take.

    The attributes are filled in by a pass over `blocks`.
    """

    def __init__(self, path: Path, track: int | None = None) -> None:
        self.path = path
        self._requested = track
        self.track = self.tracks = 0
        self.other_tracks: list[int] = []
        self.channel_names: list[str] = []
        self.notices: list[str] = []

    def blocks(self) -> Iterator[Block]:
        """Yield the track, all with the rate and the channels that it starts with."""
        with open_media(self.path) as container:
            stream = self._select(container)
            if format_name(container) != "ogg":  # Its figure may count from a broadcast's start.
                self._check_length((container.duration or 0) / av.time_base)
            losses, seconds = Losses(), 0.0
            try:
                for frame in _uniform(_aligned_frames(container, stream, losses)):
                    if not seconds:
                        self.channel_names = [channel.name for channel in frame.layout.channels]
                    seconds += frame.samples / frame.rate
                    self._check_length(seconds)
                    samples = np.asarray(frame.to_ndarray(), np.float32)
                    yield samples.reshape(frame.samples, -1), frame.rate
            except av.FFmpegError:
                raise AnonkitError(
                    f"{self.path}: damaged; its sample rate or channels are invalid"
                ) from None
            if not seconds and losses.unreadable_end:
                raise AnonkitError(f"{self.path}: damaged or encrypted; none of it can be decoded")
            self.notices = list(describe_losses(self.path, stream, seconds, losses))

    def _select(self, container: InputContainer) -> av.AudioStream:
        self.tracks, order = len(container.streams.audio), track_order(container)
        if not self.tracks:
            raise AnonkitError(f"{self.path}: has no audio track")
        self.track = next(iter(order), 1) if self._requested is None else self._requested
        check_number(self.path, "audio track", self.track, self.tracks)
        if self.track not in order:
            raise AnonkitError(f"{self.path}: its audio codec is not supported")
        self.other_tracks = [number for number in order if number != self.track]
        return container.streams.audio[self.track - 1]

    def _check_length(self, seconds: float) -> None:
        if seconds > MAX_HOURS * 3600:
            raise AnonkitError(f"{self.path}: is longer than the limit of {MAX_HOURS} hours")


def check_number(path: Path, what: str, number: int, count: int) -> None:
    if not 1 <= number <= count:
        raise AnonkitError(
            f"{path}: has no {what} {number}; it has {count}, and they are numbered from 1"
        )


def _frames(
    container: InputContainer, stream: av.AudioStream, losses: Losses
) -> Iterator[av.AudioFrame]:
    """Yield decoded frames, with silence in place of packets that cannot be decoded."""
    mp3 = stream.cctx.name.startswith(("mp2", "mp3"))
    stream.cctx.thread_count = 1
    if not mp3:  # Some MP3 encoders write wrong checksums on good frames.
        stream.cctx.options = {"err_detect": "crccheck+explode"}
    skipped = 0.0
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            skipped += float((packet.duration or 0) * stream.time_base)
            data = bytes(packet)
            if not (mp3 and (data.startswith(_MP3_TAGS) or not data.strip(b"\0\xff"))):
                losses.unreadable_end = True
            continue
        if frames and (skipped or losses.unreadable_end):
            for frame in timeline.silence(max(skipped, 0.001), frames[0]):
                frame.opaque = _DAMAGED if losses.unreadable_end else None
                yield frame
            skipped, losses.unreadable_end = 0.0, False
        yield from frames


def _until_error(frames: Iterator[av.AudioFrame], losses: Losses) -> Iterator[av.AudioFrame]:
    try:
        yield from frames
    except av.FFmpegError:
        losses.unreadable_end = True


def _aligned_frames(
    container: InputContainer, stream: av.AudioStream, losses: Losses
) -> Iterator[av.AudioFrame]:
    """Yield frames at the times that a player shows, and note each silence put between them."""
    frames = _until_error(_frames(container, stream, losses), losses)
    start, longest_gap = timeline.origin(container, stream), timeline.max_gap(container)
    # Live recorders leave short gaps in these containers as a matter of course.
    notable = 0.1 if format_name(container) in ("asf", "flv", "matroska", "mov") else 0.02
    at = 0.0
    for frame, gap in timeline.align(frames, start, longest_gap):
        if gap:
            if at and gap > notable:
                losses.gaps.append((at, at + gap))
            yield from timeline.silence(gap, frame)
        begin = at + gap
        at = begin + frame.samples / frame.rate
        if frame.opaque is _DAMAGED:
            losses.bad_frames.append((begin, at))
        yield frame


def _uniform(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    first = None
    for _, run in groupby(frames, lambda f: (f.rate, f.layout.name, f.format.name)):
        head = next(run)
        first = first or head
        converter = av.AudioResampler("flt", first.layout, first.rate, frame_size=BLOCK)
        for frame in chain([head], run, [None]):
            yield from converter.resample(frame)
