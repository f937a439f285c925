"""Saving a stream's output. A call cannot be repeated, so nothing is replaced unless forced."""

import os
from collections.abc import Iterable
from pathlib import Path

from anonkit.audio.encode import write_audio
from anonkit.audio.formats import format_for
from anonkit.audio.resample import LowLatencyResampler
from anonkit.errors import AnonkitError
from anonkit.interfaces import Samples
from anonkit.utils.files import partial_name, unused_name


def check_target(path: Path, force: bool) -> None:
    format_for(path)
    if path.is_dir() or (os.path.lexists(path) and not force):
        raise AnonkitError(f"{path}: exists; choose another name, or replace a file with --force")


def record_blocks(path: Path, blocks: Iterable[Samples], rate: int, force: bool) -> Path:
    """Return the file, which gets a numbered name if `path` has been taken meanwhile."""
    partial, file_rate = partial_name(path), format_for(path).rate_for(rate)
    write_audio(partial, filter(len, map(LowLatencyResampler(rate, file_rate), blocks)), file_rate)
    return partial.replace(path if force else unused_name(path.with_suffix(""), path.suffix))
