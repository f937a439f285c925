"""From a file to blocks of samples, through FFmpeg."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from anonkit.audio import timeline
from anonkit.audio.integrity import check_complete, kind_of
from anonkit.errors import AnonkitError

BLOCK = 2**15
MOST_HOURS = 100

# Only containers that hold their own audio. FFmpeg would also follow playlists and session
# descriptions, whatever their suffix, to other files and to the network.
_SELF_CONTAINED = {
    "protocol_whitelist": "file",
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,eac3,flac,flv,matroska,mov,mp3,"
    "mpeg,mpegts,nistsphere,ogg,w64,wav,wv",
}

_MP3_TAGS = (b"ID3", b"TAG", b"APETAGEX")
"""Found amid the audio where MP3 files were laid end to end, and no sign of damage."""

_PAUSING = ("flv", "matroska", "mov")
"""Containers in which recorders leave gaps. In the others, a long gap is a lost piece."""
_LONG_GAP = 0.1

Block = tuple[NDArray[np.float32], int]
"""Samples shaped (time, channel), and their rate."""


class _LostPiece(Exception):
    pass


def decode(path: Path) -> Iterator[Block]:
    """Yield the first audio track, all with the rate and the channels that it starts with."""
    with open_media(path) as container:
        if not container.streams.audio:
            raise AnonkitError(f"{path}: has no audio track")
        stream = container.streams.audio[0]
        if stream.cctx is None:
            raise AnonkitError(f"{path}: its audio codec is not supported")
        _check_length(path, (container.duration or 0) / av.time_base)
        stream.cctx.thread_count = 1
        stream.cctx.options = {"err_detect": "crccheck+explode"}
        frames = _frames(container.demux(stream), kind_of(container))
        if timeline.picture_of(container) or kind_of(container) in ("asf", "matroska"):
            frames = _on_time(frames, container)
        seconds = 0.0
        try:
            for frame in _uniform(frames):
                seconds += frame.samples / frame.rate
                _check_length(path, seconds)
                samples = np.asarray(frame.to_ndarray(), np.float32)
                yield samples.reshape(frame.samples, -1), frame.rate
        except (av.FFmpegError, _LostPiece):
            raise AnonkitError(f"{path}: truncated or damaged after {seconds:.1f} s") from None
        check_complete(path, container, seconds)


def open_media(path: Path) -> av.container.InputContainer:
    if not path.is_file():
        raise AnonkitError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    if path.stat().st_size == 0:
        raise AnonkitError(f"{path}: the file is empty")
    try:
        return av.open(f"file:{path.absolute()}", container_options=_SELF_CONTAINED)
    except PermissionError:
        raise AnonkitError(f"{path}: permission denied") from None
    except av.FFmpegError:
        raise AnonkitError(f"{path}: not an audio file, or truncated or damaged") from None


def _check_length(path: Path, seconds: float) -> None:
    if seconds > MOST_HOURS * 3600:
        raise AnonkitError(f"{path}: is longer than the limit of {MOST_HOURS} hours")


def _frames(packets: Iterable[Any], kind: str) -> Iterator[av.AudioFrame]:
    for packet in packets:
        if packet.is_corrupt and kind == "mpegts":
            raise _LostPiece
        try:
            yield from packet.decode()
        except av.InvalidDataError:
            if not bytes(packet).startswith(_MP3_TAGS):
                raise


def _on_time(
    frames: Iterable[av.AudioFrame], container: av.container.InputContainer
) -> Iterator[av.AudioFrame]:
    start = timeline.origin(container)
    for number, (frame, change) in enumerate(timeline.corrections(frames, start)):
        if number and change > _LONG_GAP and kind_of(container) not in _PAUSING:
            raise _LostPiece
        if change < 0:
            yield from timeline.shortened(frame, -change)
        else:
            yield from timeline.silence(change, frame)
            yield frame


def _uniform(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    first = None
    for _, run in groupby(frames, lambda f: (f.rate, f.layout.name, f.format.name)):
        head = next(run)
        first = first or head
        converter = av.AudioResampler("flt", first.layout, first.rate, frame_size=BLOCK)
        for frame in chain([head], run, [None]):
            yield from converter.resample(frame)
