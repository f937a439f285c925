"""Opening a media file with FFmpeg, and choosing its streams."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import av
from av.container import Container, InputContainer
from av.stream import Disposition

from anonkit.audio.headers import PatchedFile, check_data_size
from anonkit.errors import AnonkitError

# Only containers that hold their own audio and state its rate. FFmpeg would also follow playlists
# and session descriptions, whatever their suffix, to other files and to the network.
_SELF_CONTAINED = {
    "protocol_whitelist": "file",
    "format_whitelist": "aa,aac,ac3,act,aiff,amr,ape,asf,au,avi,avr,caf,dhav,dsf,dss,dts,dtshd,dv,"
    "eac3,flac,flv,g722,g723_1,g729,gsm,gxf,iff,ilbc,ircam,lc3,live_flv,loas,matroska,mlp,mmf,mov,"
    "mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,pvf,qcp,qoa,rm,shn,sln,sox,tak,truehd,"
    "tta,voc,w64,wav,wtv,wv,wve,xwma",
}

_DOUBTFUL_SCORE = 25
"""Up to this score, FFmpeg itself warns that it may have misdetected the format."""


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """Open a local file, all of it even if its header states too short a length."""
    with ExitStack() as stack:
        try:
            if not path.is_file():
                cause = "not a regular file" if path.exists() else "no such file"
                raise AnonkitError(f"{path}: {cause}")
            if path.stat().st_size == 0:
                raise AnonkitError(f"{path}: the file is empty")
            with path.open("rb") as file:
                if file.read(4) == b"RIFX":  # FFmpeg would decode it as noise.
                    raise AnonkitError(f"{path}: big-endian WAV is not supported; convert it")
            patch = check_data_size(path).patch
            patched = stack.enter_context(PatchedFile(path, *patch)) if patch else None
            source = patched or f"file:{path.absolute()}"
            container = av.open(source, "r", container_options=_SELF_CONTAINED)
        except PermissionError:
            raise AnonkitError(f"{path}: permission denied") from None
        except av.FFmpegError:
            raise AnonkitError(f"{path}: not an audio file, or truncated or damaged") from None
        yield stack.enter_context(container)


def has_audio(path: Path) -> bool:
    """Tell by a file's content whether it has an audio track that can be decoded."""
    try:
        with open_media(path) as container:
            return container.probe_score > _DOUBTFUL_SCORE and bool(track_order(container))
    except (AnonkitError, OSError):
        return False


def format_name(container: Container) -> str:
    return container.format.name.split(",")[0]


def video_stream(container: InputContainer) -> av.VideoStream | None:
    """Return the first video stream that is not cover art."""
    streams = container.streams.video
    return next((s for s in streams if not s.disposition & Disposition.attached_pic), None)


def track_order(container: InputContainer) -> list[int]:
    """Return the numbers, from 1, of the tracks that have a decoder, with default tracks first."""
    streams = dict(enumerate(container.streams.audio, 1))
    supported = [number for number, stream in streams.items() if stream.cctx is not None]
    return sorted(supported, key=lambda n: not streams[n].disposition & Disposition.default)
