"""Copying a video's picture, untouched, into the file that gets the new audio."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from anonkit.audio.decode import open_media
from anonkit.audio.timeline import origin, picture_of
from anonkit.errors import AnonkitError


@contextmanager
def copy_picture(
    source: Path | None, output: av.container.OutputContainer
) -> Iterator[Callable[[float], None]]:
    """Yield a function that copies up to a time in seconds. The rest is copied at the end."""
    if source is None:
        yield lambda _: None
        return
    with open_media(source) as container:
        steps = _steps(source, container, output)
        reached = next(steps, math.inf)

        def copy_until(seconds: float) -> None:
            nonlocal reached
            while reached < seconds:
                reached = next(steps, math.inf)

        yield copy_until
        copy_until(math.inf)


def _steps(
    source: Path, container: av.container.InputContainer, output: av.container.OutputContainer
) -> Iterator[float]:
    """Yield the time of each packet, and copy the packet when asked for the next."""
    picture, start = picture_of(container), origin(container)
    if not picture or start is None or not picture.time_base:
        return
    try:
        copy = output.add_stream_from_template(picture, opaque=True)
    except ValueError as error:
        advice = "" if output.format.name == "matroska" else "; try .mkv"
        raise AnonkitError(f"{source}: its picture cannot be copied: {error}{advice}") from None
    if picture.cctx.name == "hevc" and output.format.name in ("mov", "mp4"):
        # FFmpeg would always choose hev1, which Apple's players refuse.
        in_band = picture.cctx.codec_tag == "hev1"
        copy.cctx.codec_tag = "hev1" if in_band else "hvc1"
    shift = round(start / picture.time_base)
    for packet in container.demux(picture):
        if not packet.size:
            continue
        if packet.is_corrupt:
            raise AnonkitError(f"{source}: its picture is truncated or damaged")
        packet.pts, packet.dts = (t if t is None else t - shift for t in (packet.pts, packet.dts))
        yield float((packet.dts or packet.pts or 0) * picture.time_base)
        packet.stream = copy
        output.mux(packet)
