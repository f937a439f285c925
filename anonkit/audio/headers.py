"""The length of audio that a WAV, RF64, Wave64, AIFF or CAF header states, against the file's.

A recorder that loses power leaves a length that is too short or too long. FFmpeg believes it.
"""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

UNKNOWN_SIZES = range(0x7F000000, 0x80010000), range(0xFFFF0000, 2**32)
"""What programs that write to a pipe put in a 32-bit size field."""

_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LIST")
_MAX_JUNK, _MAX_PADDING = 64, 2**16
"""Bytes of any kind, and zero bytes, that may follow the audio without being taken for more."""


@dataclass(frozen=True)
class _ChunkFormat:
    first_chunk: int
    data_id: bytes
    byte_order: Literal["little", "big"]
    id_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    size_includes: int = 0

    def read_header(self, file: BinaryIO, offset: int) -> tuple[bytes, int]:
        """Return the id of the chunk at `offset`, and where it claims to end."""
        file.seek(offset)
        name, size = file.read(self.id_bytes), file.read(self.size_bytes)
        length = max(0, int.from_bytes(size, self.byte_order) - self.size_includes)
        return name[:4], offset + self.id_bytes + self.size_bytes + length

    def align(self, offset: int) -> int:
        return offset + -offset % self.alignment


_RIFF = _ChunkFormat(12, b"data", "little")
_FORMATS = {
    b"RIFF": _RIFF,
    b"RF64": _RIFF,
    b"BW64": _RIFF,
    b"FORM": _ChunkFormat(12, b"SSND", "big"),
    b"caff": _ChunkFormat(8, b"data", "big", size_bytes=8, alignment=1),
    b"riff": _ChunkFormat(40, b"data", "little", 16, 8, alignment=8, size_includes=24),
}


@dataclass(frozen=True)
class DataSize:
    """`stated_ratio` is the stated length over the real one, if the file is truncated.

    `patch` is an offset, and the bytes that belong there, if the stated length is too short.
    """

    stated_ratio: float = 1.0
    patch: tuple[int, bytes] | None = None


def check_data_size(path: Path) -> DataSize:
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(36)
        if not (form := _FORMATS.get(head[:4])):
            return DataSize()
        offset = form.first_chunk
        while True:
            start = offset + form.id_bytes + form.size_bytes
            if start >= size:
                return DataSize()
            name, end = form.read_header(file, offset)
            if name == form.data_id:
                break
            if not any(name):
                return DataSize()
            offset = form.align(end)
        field, width = offset + form.id_bytes, form.size_bytes
        if head[12:16] == b"ds64":
            field, width, end = 28, 8, start + int.from_bytes(head[28:], "little")

        if end > size:
            unknown = end >= 2**62 or any(end - start in sizes for sizes in UNKNOWN_SIZES)
            # Some programs count the header as audio.
            complete = unknown or end - size <= start + _MAX_JUNK
            return DataSize(1.0 if complete else (end - start) / (size - start))
        if any(_is_metadata(file, form, at, size) for at in (end, form.align(end))):
            return DataSize()
    length = min(size - start + form.size_includes, 256**width - 1)
    return DataSize(patch=(field, length.to_bytes(width, form.byte_order)))


def _is_metadata(file: BinaryIO, form: _ChunkFormat, offset: int, size: int) -> bool:
    """Tell whether the rest of the file is chunks, tags or padding, and not more audio."""
    first = offset
    while size - offset > form.id_bytes + form.size_bytes:
        name, end = form.read_header(file, offset)
        if name in _FORMATS:  # Two files were concatenated.
            return False
        if end > size or not re.fullmatch(rb"[ -~]{4}", name):
            break
        offset = form.align(end)
    if offset > first or size - first <= _MAX_JUNK:
        return True
    file.seek(first)
    rest = file.read(_MAX_PADDING + 1)
    return rest.startswith(_TAGS) or (len(rest) <= _MAX_PADDING and not any(rest))


class PatchedFile(io.FileIO):
    """Reads as if `patch` were written at `offset`. The file itself is not changed."""

    def __init__(self, path: Path, offset: int, patch: bytes) -> None:
        super().__init__(path)
        self._patch = dict(enumerate(patch, offset))

    def read(self, size: int | None = -1, /) -> bytes:
        start, data = self.tell(), bytearray(super().read(size))
        for offset, byte in self._patch.items():
            if 0 <= offset - start < len(data):
                data[offset - start] = byte
        return bytes(data)
