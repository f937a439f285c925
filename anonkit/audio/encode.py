"""From blocks of samples to a file that holds nothing else."""

from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np

from anonkit.errors import AnonkitError
from anonkit.files import atomic_path
from anonkit.interfaces import Samples

_CODECS = {".wav": "pcm_s16le", ".flac": "flac"}
_OPTIONS = {"fflags": "+bitexact", "rf64": "auto"}


def codec_for(path: Path) -> str:
    """Return the codec that the suffix of `path` asks for."""
    if path.suffix.lower() not in _CODECS:
        raise AnonkitError(f"{path}: the output's name must end in {' or '.join(_CODECS)}")
    return _CODECS[path.suffix.lower()]


def write_audio(path: Path, blocks: Iterable[Samples], rate: int) -> None:
    """Write 16-bit mono audio. The file appears only once it is whole."""
    codec = codec_for(path)
    try:
        with (
            atomic_path(path) as partial,
            av.open(f"file:{partial.absolute()}", "w", container_options=_OPTIONS) as container,
        ):
            stream = container.add_stream(codec, rate, layout="mono", format="s16")
            assert isinstance(stream, av.AudioStream)
            written = 0
            for block in blocks:
                pcm = np.rint(block * 32768).clip(-32768, 32767).astype(np.int16)
                frame = av.AudioFrame.from_ndarray(pcm[None], "s16", "mono")
                frame.rate, frame.pts = rate, written
                written += len(pcm)
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    except (OSError, av.FFmpegError) as error:
        raise AnonkitError(f"{path}: cannot be written: {error.strerror}") from None
