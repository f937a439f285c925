"""Encoding blocks of samples to a file with no tags or other streams, except video if asked."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from anonkit.audio.formats import format_for
from anonkit.audio.types import Samples
from anonkit.audio.video import copy_video
from anonkit.errors import AnonkitError
from anonkit.utils.files import unseen_path

_BITS_PER_CHANNEL = 64000


def write_audio(
    path: Path, blocks: Iterable[Samples], rate: int, channels: int = 1, video: Path | None = None
) -> None:
    """Write blocks shaped (time,) or (time, channel). The file appears only once it is whole.

    If `path` names a video, it gets the video stream of `video`.
    """
    kind = format_for(path)
    if channels > kind.max_channels:
        raise AnonkitError(
            f"{path}: can hold {kind.max_channels} channels, not {channels}; write a .wav"
        )
    layout = f"{channels}c" if channels <= 8 else f"{channels} channels"
    options = _muxer_options(kind.container, rate)
    try:
        with (
            unseen_path(path) as partial,
            av.open(
                f"file:{partial.absolute()}", "w", kind.container, container_options=options
            ) as container,
            copy_video(video if kind.holds_video else None, container) as copy_until,
        ):
            stream = container.add_stream(kind.codec, rate, layout=layout)
            assert isinstance(stream, av.AudioStream)
            stream.cctx.bit_rate = min(_BITS_PER_CHANNEL, 6 * rate) * channels
            written = 0
            for block in blocks:
                pcm = to_pcm(block)
                # A second at a time, since the muxer interleaves only what lies close together.
                for piece in np.split(pcm, range(rate, len(pcm), rate)):
                    frame = av.AudioFrame.from_ndarray(piece.reshape(1, -1), "s16", layout)
                    frame.rate, frame.pts = rate, written
                    written += len(piece)
                    copy_until(written / rate)
                    container.mux(_encode(stream, frame))
            container.mux(_encode(stream, None))
    except (OSError, av.FFmpegError) as error:
        raise AnonkitError(f"{path}: cannot be written: {error.strerror}") from None


def to_pcm(samples: Samples) -> NDArray[np.int16]:
    return np.asarray(np.rint(samples * 32768).clip(-32768, 32767), np.int16)


def _muxer_options(container: str, rate: int) -> dict[str, str]:
    """`bitexact` leaves out the encoder's version and random ids."""
    mov = {"movflags": "faststart", "movie_timescale": str(rate)}
    specific = {"wav": {"rf64": "auto"}, "mp3": {"id3v2_version": "0"}}
    specific |= {"ipod": mov, "mp4": mov, "mov": mov}
    return {"fflags": "+bitexact"} | specific.get(container, {})


def _encode(stream: av.AudioStream, frame: av.AudioFrame | None) -> Sequence[av.Packet[Any]]:
    packets = stream.encode(frame)
    for packet in packets:
        # Up to 24 kHz, MP3's encoder delay spans two packets. The muxer would state only the
        # second one's share in the header, and the audio would play 529 samples late.
        if stream.cctx.name == "libmp3lame" and (packet.pts or 0) < 0:
            skip = packet.get_sidedata("skip_samples")
            skip.update(stream.cctx.initial_padding.to_bytes(4, "little") + bytes(skip)[4:])
            packet.set_sidedata(skip)
    return packets
