"""Files that stand in for standard input and output, since decoders and encoders need to seek."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from anonkit.errors import AnonkitError
from anonkit.utils.files import OPEN_FILES

DASH = Path("-")


@contextmanager
def stdin_file(output: Path | None) -> Iterator[Path]:
    """Yield a private copy of standard input. On Linux not even SIGKILL leaves it behind."""
    if sys.stdin.isatty():
        raise AnonkitError("-: standard input is a terminal; pipe an audio file into it")
    if output and output.is_file() and os.path.samestat(output.stat(), os.fstat(0)):
        raise AnonkitError(f"{output}: is an input, and inputs are never overwritten")
    with TemporaryDirectory() as folder, TemporaryFile() as unnamed:
        path = Path(folder, "stdin")
        if OPEN_FILES.is_dir():
            path.symlink_to(OPEN_FILES / str(unnamed.fileno()))
        with path.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        yield path


@contextmanager
def stdout_file(suffix: str) -> Iterator[Path]:
    """Yield a path whose content goes to standard output if the block succeeds."""
    if sys.stdout.isatty():
        raise AnonkitError("-: standard output is a terminal; redirect it to a file or a pipe")
    with TemporaryDirectory() as folder:
        with redirect_stdout(sys.stderr):
            yield (path := Path(folder, f"stdout{suffix}"))
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
        sys.stdout.buffer.flush()
