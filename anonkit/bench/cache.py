"""Results on disk, named by a hash of everything that they depend on."""

import hashlib
import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic_core import to_jsonable_python

from anonkit.evaluation import Array, Record
from anonkit.utils.files import atomic_path

FORMAT = "v1"
_LOADING = threading.Lock()
"""NumPy reads a header with `ast`, which some releases of Python 3.11 cannot run on two threads."""

RecordT = TypeVar("RecordT", bound=Record)


def fingerprint(*parts: object) -> str:
    text = json.dumps(to_jsonable_python(parts), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Cache:
    """Entries appear whole or not at all. They describe real voices, so only the owner may read."""

    def __init__(self, folder: Path) -> None:
        self.root = folder / FORMAT
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)

    def path(self, kind: str, identity: object, suffix: str = "") -> Path:
        name = fingerprint(identity)
        return self.root / kind / name[:2] / f"{name[2:]}{suffix}"

    def array(self, identity: object, compute: Callable[[], Array]) -> Array:
        path = self.path("arrays", identity, ".npy")
        try:
            with _LOADING:
                return np.asarray(np.load(path))
        except (OSError, ValueError, EOFError):
            value = compute()
        with atomic_path(path) as partial:
            np.save(partial, value, allow_pickle=False)
        return value

    def forget_array(self, identity: object) -> None:
        self.path("arrays", identity, ".npy").unlink(missing_ok=True)

    def record(
        self, identity: object, kind: type[RecordT], compute: Callable[[], RecordT]
    ) -> RecordT:
        path = self.path("records", identity, ".json")
        try:
            return kind.model_validate_json(path.read_bytes())
        except (OSError, ValueError):
            value = compute()
        with atomic_path(path) as partial:
            partial.write_text(value.model_dump_json(), encoding="utf-8")
        return value
