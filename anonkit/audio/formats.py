"""The kinds of file that can be written, by suffix."""

from dataclasses import dataclass
from pathlib import Path

import av

from anonkit.errors import AnonkitError


@dataclass(frozen=True)
class Format:
    container: str
    codec: str
    # Lossy codecs take further channels for surround sound, and would low-pass one as the LFE.
    max_channels: int = 2
    holds_video: bool = False

    def rate_for(self, rate: int) -> int:
        """Return `rate` or, if the codec lacks it, the next higher one or its highest."""
        rates = av.Codec(self.codec, "w").audio_rates or [rate]
        return min((each for each in rates if each >= rate), default=max(rates))


FORMATS = {
    "wav": Format("wav", "pcm_s16le", max_channels=64),
    "flac": Format("flac", "flac", max_channels=8),
    "mp3": Format("mp3", "libmp3lame"),
    "m4a": Format("ipod", "aac"),
    "ogg": Format("ogg", "libopus"),
    "opus": Format("opus", "libopus"),
    "mp4": Format("mp4", "aac", holds_video=True),
    "mov": Format("mov", "aac", holds_video=True),
    "mkv": Format("matroska", "flac", max_channels=8, holds_video=True),
    "webm": Format("webm", "libopus", holds_video=True),
}


def format_for(path: Path) -> Format:
    """Return the format that the suffix of `path` asks for."""
    if not (found := FORMATS.get(path.suffix.lower()[1:])):
        raise AnonkitError(f"{path}: the output's name must end in .{', .'.join(FORMATS)}")
    return found
