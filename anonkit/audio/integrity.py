"""Noticing that a file was cut short, which FFmpeg passes over in silence."""

import os
from pathlib import Path

import av

from anonkit.errors import AnonkitError

_CODEC_PADDING = 0.2
"""Seconds by which a lossy codec's stated length may exceed its audio."""

_UNKNOWN_RIFF_SIZE = range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 2**32)
"""What programs that write WAV to a pipe put in place of the size."""

_LONGEST_OGG_PAGE = 65307


def check_complete(path: Path, container: av.container.InputContainer, seconds: float) -> None:
    """Raise if the file says that it holds more than the `seconds` that were decoded."""
    kind = container.format.name.split(",")[0]
    if (kind == "wav" and _riff_is_cut(path)) or (kind == "ogg" and _ogg_is_cut(path)):
        raise AnonkitError(f"{path}: truncated; it breaks off after {seconds:.1f} s")
    stated = _stated_seconds(kind, container)
    if seconds < stated - (0.001 if kind in ("flac", "aiff") else _CODEC_PADDING):
        raise AnonkitError(
            f"{path}: truncated or damaged; only {seconds:.2f} s of {stated:.2f} s can be read"
        )


def _stated_seconds(kind: str, container: av.container.InputContainer) -> float:
    """Return the length in the header, or 0 where FFmpeg's figure is a guess."""
    stream = container.streams.audio[0]
    if kind == "matroska" and len(container.streams) == 1:
        return ((container.duration or 0) - (container.start_time or 0)) / av.time_base
    # An MP3 states its length only in the header that also gives the encoder's delay.
    if kind in ("aiff", "flac", "mov", "ogg") or (kind == "mp3" and stream.start_time):
        return float((stream.duration or 0) * (stream.time_base or 0))
    return 0.0


def _riff_is_cut(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(12)[:4] != b"RIFF":
            return False
        while len(header := file.read(8)) == 8:
            size = int.from_bytes(header[4:], "little")
            if header[:4] == b"data":
                known = not any(size in sizes for sizes in _UNKNOWN_RIFF_SIZE)
                return known and file.tell() + size > path.stat().st_size
            file.seek(size + size % 2, os.SEEK_CUR)
    return False


def _ogg_is_cut(path: Path) -> bool:
    """Tell whether the last page is incomplete. Many recorders never mark the end of a stream."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _LONGEST_OGG_PAGE))
        page = b"OggS\0" + file.read().rpartition(b"OggS\0")[2]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
