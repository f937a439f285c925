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
    """Hash JSON-like values. Seeded trial lists depend on the result, so it must not change."""
    text = json.dumps(to_jsonable_python(parts), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


class Cache:
    """Entries are written atomically. They describe real voices, so only the owner may read."""

    def __init__(self, folder: Path) -> None:
        self.root = folder / FORMAT
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root.chmod(0o700)

    def path(self, kind: str, key: object, suffix: str = "") -> Path:
        name = fingerprint(key)
        return self.root / kind / name[:2] / f"{name[2:]}{suffix}"

    def array(self, key: object, compute: Callable[[], Array]) -> Array:
        path = self.path("arrays", key, ".npy")
        try:
            with _LOADING:
                return np.asarray(np.load(path))
        except (OSError, ValueError, EOFError):
            value = compute()
        with atomic_path(path) as partial:
            np.save(partial, value, allow_pickle=False)
        return value

    def delete_array(self, key: object) -> None:
        self.path("arrays", key, ".npy").unlink(missing_ok=True)

    def record(self, key: object, kind: type[RecordT], compute: Callable[[], RecordT]) -> RecordT:
        path = self.path("records", key, ".json")
        try:
            return kind.model_validate_json(path.read_bytes())
        except (OSError, ValueError):
            value = compute()
        with atomic_path(path) as partial:
            partial.write_text(value.model_dump_json(), encoding="utf-8")
        return value
