"""The database of the files that anonkit has written.

It lies in the user's own state folder and never beside the outputs, which may be released. It
holds paths and hashes: no key, no voice and no audio.
"""

import os
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_state_path

from anonkit.errors import describe

STATE_VARIABLE = "ANONKIT_STATE"


class Record(NamedTuple):
    """One output. Paths are in the form that `canonical` gives."""

    target: bytes
    source: bytes = b""
    source_digest: str = ""
    target_digest: str = ""
    settings: str = ""
    key_id: str = ""
    voices: str = ""
    mute: str = ""
    """A hash of the spans to mute. It and the next two are empty in rows of the first format."""
    stamp: str = ""
    outcome: str = ""


_SCHEMA = f"""
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS finished
    (target, source, source_digest, target_digest, settings, mark, voices, PRIMARY KEY (target));
CREATE TABLE IF NOT EXISTS outputs_v2
    ({", ".join(Record._fields)}, PRIMARY KEY (target, target_digest));
CREATE TEMP VIEW records AS
    SELECT * FROM outputs_v2 UNION ALL SELECT *, '', '', '' FROM finished;
"""


class OutputLog:
    """For one thread. If the database is unusable, a run goes on without it."""

    def __init__(self) -> None:
        folder = Path(os.environ.get(STATE_VARIABLE) or user_state_path("anonkit"))
        self._path = folder / "finished-v1.sqlite"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            self._connect(self._path)
        except (OSError, sqlite3.Error) as error:
            self._fall_back(error)

    def close(self) -> None:
        self._database.close()

    def at(self, target: Path) -> list[Record]:
        return self._execute("SELECT * FROM records WHERE target = ?", canonical(target))

    def below(self, folder: Path) -> list[Record]:
        prefix = canonical(folder / "_")[:-1]
        query = "SELECT * FROM records WHERE target BETWEEN ? AND ?"
        return self._execute(query, prefix, prefix + b"\xff")

    def add(self, record: Record) -> None:
        self._execute(f"REPLACE INTO outputs_v2 VALUES ({', '.join('?' * len(record))})", *record)

    @contextmanager
    def replacing(self, record: Record) -> Iterator[None]:
        """Lock out other runs while a file is replaced.

        The old and the new file are both on record meanwhile, so that a kill disowns neither.
        """
        self.add(record)
        self._execute("BEGIN EXCLUSIVE")
        with self._database:
            yield
            self._execute("DELETE FROM finished WHERE target = ?", record.target)
            self._execute("DELETE FROM outputs_v2 WHERE target = ?", record.target)
            self.add(record)

    def _execute(self, query: str, *values: object) -> list[Record]:
        try:
            return [Record(*row) for row in self._database.execute(query, values)]
        except sqlite3.Error as error:
            self._fall_back(error)
            return []

    def _connect(self, path: Path | str) -> None:
        self._database = sqlite3.connect(path, timeout=60, isolation_level=None)
        self._database.executescript(_SCHEMA)

    def _fall_back(self, error: Exception) -> None:
        self._connect(":memory:")
        warnings.warn(
            "a rerun cannot skip finished files, and will need --force, "
            f"since {self._path} is unusable: {describe(error)}",
            stacklevel=2,
        )


def canonical(path: Path) -> bytes:
    """Return an absolute path in which only the last component may be a link."""
    return os.fsencode(path.parent.resolve() / path.name)
