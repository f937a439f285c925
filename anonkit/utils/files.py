"""Reading text and writing files that appear whole or not at all."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from anonkit.errors import AnonkitError

OPEN_FILES = Path("/proc/self/fd")


@contextmanager
def atomic_path(target: str | Path, private: bool = False) -> Iterator[Path]:
    """Yield a hidden path with `target`'s suffix, which becomes `target` if the block succeeds.

    With `private`, the file already exists, empty, and only its owner can ever read it.
    """
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_name(target)
    try:
        if private:
            partial.touch(mode=0o600, exist_ok=False)
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def unseen_path(target: Path) -> Iterator[Path]:
    """Like `atomic_path`, but where Linux allows it the file has no name until it is whole.

    Then not even SIGKILL leaves anything behind. The path may lack `target`'s suffix.
    """
    with atomic_path(target) as partial:
        descriptor = None
        if hasattr(os, "O_TMPFILE") and OPEN_FILES.is_dir():
            with suppress(OSError):  # Network file systems cannot do this.
                descriptor = os.open(partial.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
        if descriptor is None:
            yield partial
            return
        try:
            yield (path := OPEN_FILES / str(descriptor))
            # Naming any descriptor makes Python call linkat, which follows the link.
            os.link(path, partial, src_dir_fd=descriptor)
        finally:
            os.close(descriptor)


def remove_partials(targets: Iterable[Path]) -> None:
    """Remove what killed processes left while they wrote these files."""
    prefixes = {(target.parent, _partial_prefix(target)) for target in targets}
    for folder in {folder for folder, _ in prefixes}:
        with suppress(OSError):
            for partial in folder.glob(".*.partial*"):
                if (folder, partial.name.partition("-")[0]) in prefixes:
                    partial.unlink()


def partial_name(target: Path) -> Path:
    """Return an unused hidden name beside `target`, which `remove_partials` knows."""
    name = f"{_partial_prefix(target)}-{secrets.token_hex(8)}.partial{target.suffix}"
    return target.with_name(name)


def _partial_prefix(target: Path) -> str:
    """A partial file of a partial file has the prefix of the final one."""
    if nested := re.match(r"(\.[0-9a-f]{16})-[0-9a-f]{16}\.partial", target.name):
        return nested[1]
    return f".{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}"


def numbered_names(stem: str | Path, suffix: str = "") -> Iterator[Path]:
    """Yield NAME, NAME-2, NAME-3 and so on."""
    return (Path(f"{stem}{f'-{n}' if n > 1 else ''}{suffix}") for n in count(1))


def unused_name(stem: str | Path, suffix: str = "") -> Path:
    return next(name for name in numbered_names(stem, suffix) if not os.path.lexists(name))


def read_text(path: Path) -> str:
    """Return the text of a UTF-8 file that a user supplied."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise AnonkitError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise AnonkitError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def file_stamp(path: Path) -> tuple[int, ...] | None:
    """Return a value that changes when a file is written or replaced, or None if it is absent."""
    try:
        status = path.stat() if path.exists() else path.lstat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def file_digest(*paths: Path) -> str:
    """Return a SHA-256 of the files' contents. For one file it is that file's own."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
