"""Finding a model's files, on the Hugging Face hub or on disk, and naming their version."""

from __future__ import annotations

import hashlib
import importlib
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from anonkit import AnonkitError

if TYPE_CHECKING:
    from collections.abc import Sequence


class Unavailable(AnonkitError):
    """A model is neither on disk nor to be had from the hub."""


@dataclass(frozen=True)
class ModelFiles:
    """`name` is a hub id or a last path component, so it is fit for a published report."""

    name: str
    path: Path
    version: str


def digest(paths: Sequence[Path]) -> str:
    """Name files by their content."""
    total = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:16]


def find_file(source: str) -> ModelFiles:
    """Find a local file, or `owner/repository/file` on the hub."""
    path = Path(source).expanduser()
    if not path.is_file():
        if not (parts := re.fullmatch(r"(\w[\w.-]*/[\w.-]+)/(.+)", source)):
            raise AnonkitError(f"{source}: no such file")
        path = _snapshot(parts[1], [parts[2]], [parts[2]]) / parts[2]
    return ModelFiles(path.name, path, digest([path]))


def find_folder(source: str, needed: Sequence[str], optional: Sequence[str] = ()) -> ModelFiles:
    """Find a local folder, or `owner/repository` on the hub, with files that match each pattern."""
    folder, patterns = Path(source).expanduser(), [*needed, *optional]
    if not folder.is_dir():
        if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source):
            raise AnonkitError(f"{source}: no such folder")
        folder = _snapshot(source, patterns, needed)
        return ModelFiles(source, folder, folder.name)
    if missing := _missing(folder, needed):
        raise AnonkitError(f"{source}: holds no {missing}")
    files = sorted(path for pattern in patterns for path in folder.glob(pattern))
    return ModelFiles(folder.resolve().name, folder, digest(files))


def require_speechbrain() -> None:
    """Stop with one line if the optional library does not import."""
    try:
        importlib.import_module("speechbrain")
    except (ImportError, OSError) as error:
        raise AnonkitError(
            f"this model needs the speechbrain extra, pip install '.[speechbrain]': {error}"
        ) from error
    # Its aliases for moved modules raise when merely looked at, which breaks any library that
    # walks through sys.modules.
    for name, module in list(sys.modules.items()):
        if type(module).__name__ == "DeprecatedModuleRedirect":
            del sys.modules[name]


def _missing(folder: Path, patterns: Sequence[str]) -> str:
    return ", ".join(pattern for pattern in patterns if not any(folder.glob(pattern)))


def _snapshot(repository: str, patterns: list[str], needed: Sequence[str]) -> Path:
    """A copy that is already here wins, so that a judge never changes between two runs."""
    from huggingface_hub import snapshot_download

    cause = ""
    for offline in (True, False):
        try:
            folder = Path(
                snapshot_download(repository, allow_patterns=patterns, local_files_only=offline)
            )
        except Exception as error:
            cause = type(error).__name__
            continue
        if not (missing := _missing(folder, needed)):
            return folder
        cause = f"found no {missing}"
    raise Unavailable(f"{repository} is not on disk, and Hugging Face did not supply it ({cause})")
