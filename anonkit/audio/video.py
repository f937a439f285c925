"""Copying a video stream, without re-encoding, into the file that gets the new audio."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av

from anonkit.audio.container import open_media, video_stream
from anonkit.audio.timeline import max_gap, origin
from anonkit.errors import AnonkitError


@contextmanager
def copy_video(
    source: Path | None, output: av.container.OutputContainer
) -> Iterator[Callable[[float], None]]:
    """Yield a function that copies up to a time in seconds. The rest is copied at the end."""
    if source is None:
        yield lambda _: None
        return
    with open_media(source) as container:
        steps = _copy_packets(source, container, output)
        reached = next(steps, math.inf)

        def copy_until(seconds: float) -> None:
            nonlocal reached
            while reached < seconds:
                reached = next(steps, math.inf)

        yield copy_until
        copy_until(math.inf)


def _copy_packets(
    source: Path, container: av.container.InputContainer, output: av.container.OutputContainer
) -> Iterator[float]:
    """Yield the time of each packet, and copy the packet when asked for the next."""
    if not (video := video_stream(container)) or not video.time_base:
        return
    try:
        copy = output.add_stream_from_template(video, opaque=True)
    except ValueError as error:
        advice = "" if output.format.name == "matroska" else "; try .mkv"
        raise AnonkitError(f"{source}: its picture cannot be copied: {error}{advice}") from None
    if video.cctx.name == "hevc" and output.format.name in ("mov", "mp4"):
        # FFmpeg would always choose hev1, which Apple's players refuse.
        in_band = video.cctx.codec_tag == "hev1"
        copy.cctx.codec_tag = "hev1" if in_band else "hvc1"
    shift = round((origin(container, video) or 0) / video.time_base)
    previous = 0.0
    for packet in _readable_packets(container, video):
        packet.pts, packet.dts = (t if t is None else t - shift for t in (packet.pts, packet.dts))
        time = float((packet.dts or packet.pts or 0) * video.time_base) or previous
        if abs(time - previous) > max_gap(container):
            raise AnonkitError(
                f"{source}: its picture cannot be copied: its clock jumps at {previous:.1f} s; "
                "write audio only"
            )
        yield (previous := time)
        packet.stream = copy
        output.mux(packet)


def _readable_packets(
    container: av.container.InputContainer, stream: av.VideoStream
) -> Iterator[av.Packet[av.VideoStream]]:
    """Stop at damage, which the decoding of the audio reports."""
    with suppress(av.FFmpegError):
        yield from (packet for packet in container.demux(stream) if packet.size)
