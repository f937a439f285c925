"""Remembering which files are finished, so that a rerun can skip them.

The record lies in the user's own state folder and never beside the outputs, which may be released.
It holds paths and hashes: no key, no voice and no audio.
"""

import hashlib
import json
import os
import sqlite3
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_state_path

from anonkit.errors import describe
from anonkit.pipeline.pipeline import Job
from anonkit.pipeline.voices import Voices
from anonkit.utils.parallel import default_workers, map_ahead

STATE_VARIABLE = "ANONKIT_STATE"


class _Entry(NamedTuple):
    target: bytes
    source: bytes
    source_digest: str
    target_digest: str
    settings: str
    mark: str
    voices: str


class ResumeLog:
    """What earlier runs made in `folder`, held against the jobs of this one."""

    def __init__(self, folder: Path, method: str, voices: Voices) -> None:
        self._folder, self._method, self._voices = folder, method, voices
        self._usable = True
        self._stamps: dict[Job, object] = {}
        self._entries: dict[bytes, _Entry] = {}
        below = os.fsencode(folder.resolve() / "_")[:-1]
        with self._database() as database:
            query = "SELECT * FROM finished WHERE target BETWEEN ? AND ?"
            rows = database.execute(query, (below, below + b"\xff"))
            self._entries = {row[0]: _Entry(*row) for row in rows}

    def review(self, jobs: Sequence[Job], lasting: bool) -> tuple[set[Job], dict[Job, Path]]:
        """Return the jobs that are finished, and those whose target another input has become.

        `lasting` says that the voices will be used beyond this run, so no others will do.
        """
        known = [(job, e) for job in jobs if (e := self._entries.get(_place(job.target)))]
        marks: dict[Job, str] = {}
        taken: dict[Job, Path] = {}
        with ThreadPoolExecutor(workers := default_workers()) as pool:
            digests = map_ahead(pool, _digests, (job for job, _ in known), lambda: workers)
            for (job, entry), (source, target) in zip(known, digests, strict=True):
                if target != entry.target_digest:
                    continue
                moved = entry.source != _place(job.source)
                if (source, self._settings(job)) == (entry.source_digest, entry.settings):
                    marks[job] = entry.mark
                elif moved and source not in (None, entry.source_digest):
                    taken[job] = Path(os.fsdecode(entry.source))
        return self._in_one_voice(jobs, marks, lasting), taken

    def begin(self, jobs: Sequence[Job], planned: Sequence[Job]) -> None:
        """Take note of the jobs that are about to run, out of all that were `planned`."""
        self._stamps = {job: _stamp(job.source) for job in jobs}
        voices = {voice for job in jobs for voice in self._shared(job)}
        ours = {_place(job.target) for job in planned}
        others = [
            path
            for entry in self._entries.values()
            if entry.target not in ours
            and entry.mark != self._voices.mark
            and voices.intersection(entry.voices.split())
            and (path := Path(os.fsdecode(entry.target))).exists()
        ]
        if others:
            warnings.warn(
                f"{self._folder} holds earlier outputs, such as {others[0].name}, in which the "
                "same speakers have other voices; one key for all runs keeps each voice",
                stacklevel=2,
            )

    def record(self, job: Job) -> None:
        source, target = _digests(job)
        if not (self._usable and source and target and _stamp(job.source) == self._stamps[job]):
            return
        places = _place(job.target), _place(job.source)
        voices = " ".join(self._shared(job))
        entry = _Entry(*places, source, target, self._settings(job), self._voices.mark, voices)
        with self._database() as database:
            database.execute("REPLACE INTO finished VALUES (?, ?, ?, ?, ?, ?, ?)", entry)

    def _in_one_voice(self, jobs: Sequence[Job], marks: dict[Job, str], lasting: bool) -> set[Job]:
        """Without a key no run can take up another's voice, so a voice's files go together."""
        sharers = defaultdict(list)
        for job in jobs:
            for voice in self._shared(job):
                sharers[voice].append(job)
        now, finished = self._voices.mark, len(marks)
        while stale := {
            job
            for group in sharers.values()
            if lasting or len({marks.get(job, now) for job in group}) > 1
            for job in group
            if marks.get(job, now) != now
        }:
            marks = {job: mark for job, mark in marks.items() if job not in stale}
        if again := finished - len(marks):
            warnings.warn(
                f"doing {again} finished file{'s' * (again > 1)} again, so that each speaker keeps "
                "one voice; with a key, a rerun takes up the same voices",
                stacklevel=2,
            )
        return set(marks)

    def _shared(self, job: Job) -> list[str]:
        return sorted(map(_hash, self._voices.shared(job.speaker, job.annotations.names)))

    def _settings(self, job: Job) -> str:
        voices = self._voices
        key = voices.mark if voices.keyed else None
        return _hash(
            [self._method, voices.scope, key, self._shared(job), job.rate, repr(job.annotations)]
        )

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """A record that cannot be kept costs only time, so it never stops a run."""
        folder = Path(os.environ.get(STATE_VARIABLE) or user_state_path("anonkit"))
        path = folder / "finished-v1.sqlite"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
            database = _connect(path)
        except (OSError, sqlite3.Error) as error:
            self._give_up(path, error)
            database = _connect(":memory:")
        try:
            with closing(database), database:
                yield database
        except sqlite3.Error as error:
            self._give_up(path, error)

    def _give_up(self, path: Path, error: Exception) -> None:
        self._usable = False
        warnings.warn(
            f"a rerun cannot skip finished files, since {path} is unusable: {describe(error)}",
            stacklevel=2,
        )


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=60)
    database.execute("PRAGMA synchronous = OFF")
    columns = ", ".join(_Entry._fields)
    database.execute(f"CREATE TABLE IF NOT EXISTS finished ({columns}, PRIMARY KEY (target))")
    return database


def _place(path: Path) -> bytes:
    return os.fsencode(path.parent.resolve() / path.name)


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digests(job: Job) -> tuple[str | None, str | None]:
    return _digest(job.source), _digest(job.target)


def _digest(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None
