"""The database of the files that anonkit has written, or is writing.

It lies in the user's own state folder and never beside the outputs, which may be released. It
holds paths and hashes: no key, no voice and no audio.
"""

import os
import secrets
import sqlite3
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from anonkit.errors import AnonkitError, describe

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
CREATE TABLE IF NOT EXISTS claims (target, run);
CREATE TEMP VIEW records AS
    SELECT * FROM outputs_v2 UNION ALL SELECT *, '', '', '' FROM finished;
"""


class OutputLog:
    """For one thread. If the database is unusable, a run goes on without it."""

    def __init__(self) -> None:
        folder = Path(os.environ.get(STATE_VARIABLE) or user_state_path("anonkit"))
        self._path = folder / "finished-v1.sqlite"
        self._run = f"run-{secrets.token_hex(8)}.lock"
        self._run_lock = FileLock(folder / self._run)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            self._connect(self._path)
            self._run_lock.acquire()
        except (OSError, sqlite3.Error) as error:
            self._fall_back(error)

    def close(self) -> None:
        self._run_lock.release()
        self._drop_claims(self._run)
        self._database.close()

    def claim(self, targets: Iterable[Path]) -> None:
        """Reserve targets until `close`, or refuse if a run that is still going has one of them."""
        names = {canonical(target): target for target in targets}
        with self._transaction():
            for (run,) in self._execute("SELECT DISTINCT run FROM claims"):
                with suppress(Timeout):  # The system releases the lock of a run that was killed.
                    FileLock(self._path.with_name(run)).acquire(blocking=False).lock.release()
                    self._drop_claims(run)
            for (name,) in self._execute("SELECT target FROM claims"):
                if name in names:
                    raise AnonkitError(
                        f"{names[name]}: another run is writing it; choose another output"
                    )
            for name in names:
                self._execute("INSERT INTO claims VALUES (?, ?)", name, self._run)

    def at(self, target: Path) -> list[Record]:
        return self._select("target = ?", canonical(target))

    def below(self, folder: Path) -> list[Record]:
        prefix = canonical(folder / "_")[:-1]
        return self._select("target BETWEEN ? AND ?", prefix, prefix + b"\xff")

    def add(self, record: Record) -> None:
        self._execute(f"REPLACE INTO outputs_v2 VALUES ({', '.join('?' * len(record))})", *record)

    @contextmanager
    def replacing(self, record: Record) -> Iterator[None]:
        """Lock out other runs while a file is replaced.

        The old and the new file are both on record meanwhile, so that a kill disowns neither.
        """
        self.add(record)
        with self._transaction():
            yield
            self._execute("DELETE FROM finished WHERE target = ?", record.target)
            self._execute("DELETE FROM outputs_v2 WHERE target = ?", record.target)
            self.add(record)

    def _drop_claims(self, run: str) -> None:
        self._execute("DELETE FROM claims WHERE run = ?", run)
        with suppress(OSError):
            self._path.with_name(run).unlink()

    def _transaction(self) -> sqlite3.Connection:
        self._execute("BEGIN EXCLUSIVE")
        return self._database

    def _select(self, condition: str, *values: object) -> list[Record]:
        rows = self._execute(f"SELECT * FROM records WHERE {condition}", *values)
        return [Record(*row) for row in rows]

    def _execute(self, query: str, *values: object) -> list[Any]:
        try:
            return self._database.execute(query, values).fetchall()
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
