"""Model files from the Hugging Face hub or from disk. An intact cached file costs no request."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import platformdirs

from anonkit.errors import AnonkitError, ModelUnavailable
from anonkit.utils.files import atomic_path, file_digest

_REPO = r"(?P<repo>\w[\w.-]*/[\w.-]+)(?:@(?P<revision>[\w.-]+))?"


@dataclass(frozen=True)
class ModelFiles:
    """A model's file or folder."""

    name: str
    """A hub id or a last path component, so it is fit for a published report."""
    path: Path
    version: str
    """Changes with the content."""


def hub_file(repo: str, filename: str, revision: str) -> Path:
    """Return a file of a repository, downloading it only if it is absent or damaged.

    A branch such as `main` stays at the commit at which it was cached.
    """
    path = _cached(repo, filename, revision)
    if path is None:
        path = _download(repo, filename, revision, damaged=False)
    if not _is_intact(path):
        path = _download(repo, filename, _snapshot(path, filename).name, damaged=True)
        _record("first digest", path).unlink(missing_ok=True)
        if not _is_intact(path):
            raise AnonkitError(f"{repo}/{filename} is damaged, even after a new download")
    return path


def find_file(source: str, revisions: Mapping[str, str]) -> ModelFiles:
    """Find a local file, or `owner/repository[@revision]/file` on the hub.

    `revisions` pins repositories for which `source` names no revision. Any other is at `main`.
    """
    path = Path(source).expanduser()
    if not path.is_file():
        if not (parts := re.fullmatch(rf"{_REPO}/(?P<file>.+)", source)):
            raise AnonkitError(f"{source}: no such file")
        path = hub_file(parts["repo"], parts["file"], _revision(parts, revisions))
    return ModelFiles(path.name, path, cached_digest(path)[:16])


def find_folder(source: str, files: Sequence[str], revisions: Mapping[str, str]) -> ModelFiles:
    """Like `find_file`, for a folder or `owner/repository[@revision]` that has all of `files`.

    An entry `a|b` is met by either file.
    """
    folder, choices = Path(source).expanduser(), [entry.split("|") for entry in files]
    if source and folder.is_dir():
        digests = ""
        for names in choices:
            if not (present := [folder / name for name in names if (folder / name).is_file()]):
                raise AnonkitError(f"{source}: holds no {names[0]}")
            digests += cached_digest(present[0])
        version = hashlib.sha256(digests.encode()).hexdigest()[:16]
        return ModelFiles(folder.resolve().name, folder, version)
    if not (parts := re.fullmatch(_REPO, source)):
        raise AnonkitError(f"'{source}' is neither a folder nor a hub id")
    repo, revision = parts["repo"], _revision(parts, revisions)
    for names in choices:
        folder = _snapshot_with_any(repo, names, revision)
        revision = folder.name  # All files come from one commit, even if the branch moves.
    return ModelFiles(repo, folder, revision)


def cached_digest(path: Path) -> str:
    """Return a file's SHA-256, reading it again only if its size or times have changed."""
    status = path.stat()
    state = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return _remembered(_record("digest", path.resolve(), state), lambda: file_digest(path))


def _revision(source: re.Match[str], revisions: Mapping[str, str]) -> str:
    return source["revision"] or revisions.get(source["repo"], "main")


def _snapshot(path: Path, filename: str) -> Path:
    """The folder of one commit in the hub's cache. It is named after the commit."""
    return path.parents[len(PurePosixPath(filename).parts) - 1]


def _snapshot_with_any(repo: str, names: Sequence[str], revision: str) -> Path:
    errors = []
    for name in [name for name in names if _cached(repo, name, revision)] or names:
        try:
            return _snapshot(hub_file(repo, name, revision), name)
        except ModelUnavailable as error:
            errors.append(error)
    raise errors[0]


def _cached(repo: str, filename: str, revision: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        path = try_to_load_from_cache(repo, filename, revision=revision)
    except ValueError as error:
        raise AnonkitError(f"{repo}/{filename}: not a valid name on the hub") from error
    return Path(path) if isinstance(path, str) else None


def _download(repo: str, filename: str, revision: str, *, damaged: bool) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repo, filename, revision=revision, force_download=damaged))
    except Exception as error:
        cause = f"Hugging Face did not supply it ({type(error).__name__})"
        if damaged:
            raise AnonkitError(f"{repo}/{filename} is damaged on disk, and {cause}") from error
        raise ModelUnavailable(f"{repo}/{filename} is not on disk, and {cause}") from error


def _is_intact(path: Path) -> bool:
    """A cached file links to a blob named by its checksum: SHA-256, or git's for small files.

    Where the cache has no links, as is usual on Windows, the first digest seen is the reference.
    """
    blob = path.readlink().name if path.is_symlink() else ""
    if re.fullmatch("[0-9a-f]{40}", blob):
        content = path.read_bytes()
        return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest() == blob
    digest = cached_digest(path)
    if re.fullmatch("[0-9a-f]{64}", blob):
        return digest == blob
    return digest == _remembered(_record("first digest", path), lambda: digest)


def _record(*key: object) -> Path:
    name = hashlib.sha256(ascii(key).encode()).hexdigest()
    return platformdirs.user_cache_path("anonkit") / "checksums-1" / name


def _remembered(record: Path, compute: Callable[[], str]) -> str:
    """A cache folder that cannot be written only costs time."""
    with suppress(OSError, ValueError):
        if len(digest := record.read_text("ascii")) == 64:
            return digest
    digest = compute()
    with suppress(OSError), atomic_path(record) as partial:
        partial.write_text(digest, "ascii")
    return digest
