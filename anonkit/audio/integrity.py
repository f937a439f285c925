"""Saying what a file has lost, which FFmpeg passes over without a word."""

import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO
from uuid import UUID

import av

from anonkit.audio.container import format_name
from anonkit.audio.headers import UNKNOWN_SIZES, check_data_size

_CODEC_PADDING = 0.2
"""Seconds by which a lossy codec's stated length may exceed its audio."""

_LONGEST_OGG_PAGE = 65307
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_ASF_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
_MATROSKA_SEGMENT, _MATROSKA_CLUSTER = 0x18538067, 0x1F43B675


@dataclass
class Losses:
    """What decoding met: spans in seconds that became silence, and errors up to the end."""

    bad_frames: list[tuple[float, float]] = field(default_factory=list)
    gaps: list[tuple[float, float]] = field(default_factory=list)
    unreadable_end: bool = False


def describe_losses(
    path: Path, stream: av.AudioStream, seconds: float, losses: Losses
) -> Iterator[str]:
    """Yield a line for each kind of loss in a stream that decoded to `seconds` of audio."""
    if losses.bad_frames:
        yield f"damaged; silence replaces {_describe_spans(losses.bad_frames)}"
    if losses.gaps:
        yield f"pauses or lacks audio; silence fills {_describe_spans(losses.gaps)}"
    header, kind = check_data_size(path), format_name(stream.container)
    stated = _stated_seconds(kind, stream) or seconds * header.stated_ratio
    tolerance = 0.001 if kind == "flac" or stream.cctx.name.startswith("pcm") else _CODEC_PADDING
    if header.patch:
        yield f"its header states too short a length; all {seconds:.1f} s in the file were read"
    elif seconds < stated - tolerance:
        yield f"truncated or damaged; only {seconds:.2f} s of {stated:.2f} s could be read"
    elif losses.unreadable_end or _is_broken(path, kind):
        yield f"truncated or damaged; what could be read ends at {seconds:.1f} s"


def _describe_spans(spans: Sequence[tuple[float, float]]) -> str:
    starts = [start for i, (start, _) in enumerate(spans) if not i or start > spans[i - 1][1]]
    places = ", ".join(f"{start:.2f} s" for start in starts[:5])
    more = f" and {len(starts) - 5} more places" if len(starts) > 5 else ""
    return f"{sum(end - start for start, end in spans):.2f} s, at {places}{more}"


def _stated_seconds(kind: str, stream: av.AudioStream) -> float:
    """Return the length in the header, or 0 where FFmpeg's figure is a guess."""
    # An MP3 states its length only in the header that also gives the encoder's delay.
    exact = ("ape", "au", "avi", "flac", "mov", "mxf", "nistsphere", "tta", "wv")
    if kind in exact or (kind == "mp3" and stream.start_time):
        return float((stream.duration or 0) * stream.time_base)
    return 0.0


def _is_broken(path: Path, kind: str) -> bool:
    with path.open("rb") as file:
        return kind in _STRUCTURE_CHECKS and _STRUCTURE_CHECKS[kind](file, path.stat().st_size)


def _avi_is_cut(file: BinaryIO, size: int) -> bool:
    stated = int.from_bytes(file.read(8)[4:], "little")
    return 8 + stated > size and not any(stated in sizes for sizes in UNKNOWN_SIZES)


def _asf_is_cut(file: BinaryIO, size: int) -> bool:
    properties = file.read(2**16).partition(_ASF_PROPERTIES)[2]
    return int.from_bytes(properties[24:32], "little") > size


def _ogg_is_broken(file: BinaryIO, size: int) -> bool:
    """Check each page's CRC. FFmpeg skips a bad page, and many recorders never mark the last."""
    while (header := file.read(27)).startswith(b"OggS"):
        lengths = file.read(header[-1])
        page = header[:22] + bytes(4) + header[26:] + lengths + file.read(sum(lengths))
        # Ogg's CRC is zlib's with the bits reversed, and without the inversions.
        crc = zlib.crc32(page.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
        if crc.to_bytes(4).translate(_REVERSED_BITS) != header[22:26]:
            return True
    is_padding = not any(header) and size - file.tell() < _LONGEST_OGG_PAGE
    return not (is_padding or header.startswith((b"ID3", b"TAG")))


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
            if not known:
                return True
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
    "matroska": _matroska_is_broken,
    "ogg": _ogg_is_broken,
}
