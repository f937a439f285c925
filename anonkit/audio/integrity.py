"""Noticing that a file was cut short or lost a piece, which FFmpeg passes over in silence."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO
from uuid import UUID

import av

from anonkit.errors import AnonkitError

_CODEC_PADDING = 0.2
"""Seconds by which a lossy codec's stated length may exceed its audio."""

_UNKNOWN_RIFF_SIZE = range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 2**32)
"""What programs that write to a pipe put in place of the size."""

_LONGEST_OGG_PAGE = 65307
_ASF_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
_MATROSKA_SEGMENT, _MATROSKA_CLUSTER = 0x18538067, 0x1F43B675


def kind_of(container: av.container.InputContainer) -> str:
    return container.format.name.split(",")[0]


def check_complete(path: Path, container: av.container.InputContainer, seconds: float) -> None:
    """Raise if the file says that it holds more than the `seconds` that were decoded."""
    kind = kind_of(container)
    if is_broken := _STRUCTURE_CHECKS.get(kind):
        with path.open("rb") as file:
            if is_broken(file, path.stat().st_size):
                fault = "truncated; it breaks off after"
                if kind == "matroska":
                    fault = "truncated or damaged; what can be read ends after"
                raise AnonkitError(f"{path}: {fault} {seconds:.1f} s")
    stated = _stated_seconds(kind, container)
    if seconds < stated - (0.001 if kind in ("flac", "aiff") else _CODEC_PADDING):
        raise AnonkitError(
            f"{path}: truncated or damaged; only {seconds:.2f} s of {stated:.2f} s can be read"
        )


def _stated_seconds(kind: str, container: av.container.InputContainer) -> float:
    """Return the length in the header, or 0 where FFmpeg's figure is a guess."""
    stream = container.streams.audio[0]
    if kind == "nistsphere":
        return (container.duration or 0) / av.time_base
    # An MP3 states its length only in the header that also gives the encoder's delay.
    if kind in ("aiff", "au", "avi", "flac", "mov", "ogg") or (kind == "mp3" and stream.start_time):
        return float((stream.duration or 0) * (stream.time_base or 0))
    return 0.0


def _overruns(end: int, stated: int, size: int) -> bool:
    return end > size and not any(stated in unknown for unknown in _UNKNOWN_RIFF_SIZE)


def _wav_is_cut(file: BinaryIO, size: int) -> bool:
    head = file.read(36)
    if head[:4] == b"RF64":
        return int.from_bytes(head[20:28], "little") + 8 > size
    file.seek(12)
    while head[:4] == b"RIFF" and len(header := file.read(8)) == 8:
        stated = int.from_bytes(header[4:], "little")
        if header[:4] == b"data":
            return _overruns(file.tell() + stated, stated, size)
        file.seek(stated + stated % 2, os.SEEK_CUR)
    return False


def _avi_is_cut(file: BinaryIO, size: int) -> bool:
    stated = int.from_bytes(file.read(8)[4:], "little")
    return _overruns(8 + stated, stated, size)


def _w64_is_cut(file: BinaryIO, size: int) -> bool:
    return int.from_bytes(file.read(24)[16:], "little", signed=True) > size


def _caf_is_cut(file: BinaryIO, size: int) -> bool:
    file.seek(8)
    while len(header := file.read(12)) == 12:
        stated = int.from_bytes(header[4:], signed=True)
        if header[:4] == b"data" or stated < 0:
            return file.tell() + stated > size
        file.seek(stated, os.SEEK_CUR)
    return False


def _asf_is_cut(file: BinaryIO, size: int) -> bool:
    properties = file.read(2**16).partition(_ASF_PROPERTIES)[2]
    return int.from_bytes(properties[24:32], "little") > size


def _ogg_is_cut(file: BinaryIO, size: int) -> bool:
    """Tell whether the last page is incomplete. Many recorders never mark the end of a stream."""
    file.seek(max(0, size - _LONGEST_OGG_PAGE))
    page = b"OggS\0" + file.read().rpartition(b"OggS\0")[2]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def _matroska_is_broken(file: BinaryIO, size: int) -> bool:
    """Step from block to block. Timestamps cannot tell a lost piece from a recorder's pause."""
    end = size
    while file.tell() < end:
        (name, name_bits), (stated, bits) = _ebml_number(file), _ebml_number(file)
        if not name_bits or not bits:
            return True
        stated -= 1 << bits
        known = stated != (1 << bits) - 1
        if known and file.tell() + stated > end:
            return True
        if name == _MATROSKA_SEGMENT and known:
            end = file.tell() + stated
        elif name not in (_MATROSKA_SEGMENT, _MATROSKA_CLUSTER):
            file.seek(stated, os.SEEK_CUR)
    return False


def _ebml_number(file: BinaryIO) -> tuple[int, int]:
    """Return a number with its length marker, and the bits below the marker: 0 if it is broken."""
    first = file.read(1)
    length = 9 - int.from_bytes(first).bit_length()
    data = first + file.read(length - 1)
    return int.from_bytes(data), 7 * length if len(data) == length <= 8 else 0


_STRUCTURE_CHECKS: dict[str, Callable[[BinaryIO, int], bool]] = {
    "asf": _asf_is_cut,
    "avi": _avi_is_cut,
    "caf": _caf_is_cut,
    "matroska": _matroska_is_broken,
    "ogg": _ogg_is_cut,
    "w64": _w64_is_cut,
    "wav": _wav_is_cut,
}
