"""Deciding what a run may replace or leave beside its outputs, and moving outputs into place."""

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from anonkit.batch.log import OutputLog, Record, canonical
from anonkit.batch.plan import Plan
from anonkit.corpus import kaldi
from anonkit.corpus.folder import AUDIO_SUFFIXES, scan_folder
from anonkit.errors import AnonkitError
from anonkit.pipeline.digest import value_digest
from anonkit.pipeline.jobs import Job
from anonkit.utils.files import file_digest, file_stamp, partial_name
from anonkit.utils.parallel import default_workers

_SENSITIVE_SUFFIXES = AUDIO_SUFFIXES | {
    *(".ark", ".scp", ".npy", ".npz", ".pt", ".pkl", ".h5", ".hdf5", ".safetensors"),
    *(".mfc", ".mfcc", ".htk", ".vec", ".mat", ".key"),
}
"""Audio, features and embeddings, which may give a voice away, and keys."""
_DOCUMENTS = ("readme", "license", "licence")


class Outputs:
    """The state of a plan's targets when the run began. Making one refuses an unsafe folder."""

    def __init__(self, plan: Plan, log: OutputLog, force: bool) -> None:
        self._plan, self._log, self._force = plan, log, force
        self._digests: dict[object, str] = {}
        self.notices: list[str] = []
        log.claim(plan.targets)
        self._stamps = {target: file_stamp(target) for target in plan.targets}
        records = {target: log.at(target) for target, stamp in self._stamps.items() if stamp}
        to_hash = {job.source for job in plan.jobs if records.get(job.target)}
        with ThreadPoolExecutor(default_workers()) as pool:
            list(pool.map(self.digest, [*to_hash, *(path for path in records if records[path])]))
        self.previous = {
            target: record
            for target, candidates in records.items()
            for record in reversed(candidates)
            if record.target_digest == self.digest(target)
        }
        """The record of each target that exists, and is still as anonkit wrote it."""
        self._adopt_tables()
        self.conflicts = {} if force or plan.naming == "file" else dict(self._conflicts())
        """Each job whose target is the output of another recording, with the error."""
        for target in records:
            if not (force or target in self.previous or _is_empty(target)):
                raise AnonkitError(
                    f"{target}: exists, and anonkit has no record of writing it; "
                    "choose another output, or replace it with --force"
                )
        if plan.naming == "folder":
            self._check_other_files()

    def digest(self, path: Path) -> str:
        """Return a file's hash, or "" if it is no readable, regular file."""
        if (key := (path, file_stamp(path))) not in self._digests:
            with suppress(OSError):
                self._digests[key] = file_digest(path) if path.is_file() else ""
        return self._digests.get(key, "")

    def remove_unmuted(self) -> None:
        """Remove earlier outputs that lack this run's muting, so that no failure leaves them."""
        changed = {
            job.target: job
            for job in self._plan.jobs
            if job.annotations.mute and self._record(job.target).mute != mute_digest(job)
        }
        for output in self._plan.kaldi:
            if not changed.keys().isdisjoint(output.utterances):
                for name in reversed(kaldi.TABLES):
                    if output.folder / name in self.previous:
                        self._remove(output.folder / name)
        for target, job in changed.items():
            if target in self.previous and self._same_source(job, self.previous[target]):
                self._remove(target)

    def publish(self, partial: Path, target: Path, record: Record) -> None:
        """Rename a finished file to its target, unless that has changed since the run began."""
        self._require_unchanged(target)
        digest, stamp = file_digest(partial), str(file_stamp(partial))
        with self._log.replacing(record._replace(target_digest=digest, stamp=stamp)):
            self._require_unchanged(target)
            # Unlike a rename, a link cannot replace the file of a run that uses another database.
            try:
                os.link(partial, target)
                partial.unlink()
            except OSError:
                self._require_unchanged(target)
                partial.replace(target)

    def publish_tables(self, folder: Path, tables: Mapping[str, str]) -> None:
        for name in kaldi.TABLES:
            self._require_unchanged(folder / name)
        for name in kaldi.TABLES:
            if name in tables:
                partial = partial_name(target := folder / name)
                partial.write_bytes(tables[name].encode())
                self.publish(partial, target, Record(canonical(target)))
            else:
                self._remove(folder / name)

    def _record(self, target: Path) -> Record:
        return self.previous.get(target, Record(b""))

    def _remove(self, target: Path) -> None:
        self._require_unchanged(target)
        target.unlink(missing_ok=True)
        self._stamps[target] = None
        self.previous.pop(target, None)

    def _require_unchanged(self, target: Path) -> None:
        if file_stamp(target) not in (None, self._stamps[target]):
            raise AnonkitError(
                f"{target} was written by another run or program meanwhile, and is left as it is"
            )

    def _same_source(self, job: Job, record: Record) -> bool:
        same_path = record.source == canonical(job.source)
        return same_path or record.source_digest == (self.digest(job.source) or None)

    def _conflicts(self) -> Iterator[tuple[Job, str]]:
        in_kaldi = {target for output in self._plan.kaldi for target in output.utterances}
        for job in self._plan.jobs:
            if (record := self.previous.get(job.target)) and not self._same_source(job, record):
                source = os.fsdecode(record.source)
                error = f"{job.target} was made from {source}; --force replaces it"
                if job.target in in_kaldi:  # The tables would be replaced too.
                    raise AnonkitError(error)
                yield job, error

    def _adopt_tables(self) -> None:
        """The first format recorded a Kaldi directory's audio, but not its tables."""
        for output in self._plan.kaldi:
            audio = [self.previous[path] for path in output.utterances if path in self.previous]
            if audio and not any(record.stamp for record in audio):
                for table in (output.folder / name for name in kaldi.TABLES):
                    if digest := self.digest(table):
                        self.previous[table] = Record(canonical(table), target_digest=digest)
                        self._log.add(self.previous[table])

    def _check_other_files(self) -> None:
        """Refuse files that would pass for outputs of this run, or be released with them."""
        muted = {canonical(job.source): job for job in self._plan.jobs if job.annotations.mute}
        for path in self._other_files():
            records, stamp = self._log.at(path), str(file_stamp(path))
            matches = (
                r for r in records if r.stamp == stamp or r.target_digest == self.digest(path)
            )
            if not (record := next(matches, None)):
                problem = (
                    f"holds {path}, which anonkit did not write and which may identify someone"
                )
            elif (job := muted.get(record.source)) and record.mute != mute_digest(job):
                problem = f"holds {path}, an earlier output of {job.source} that lacks this muting"
            else:
                continue
            if not self._force:
                raise AnonkitError(f"{self._plan.folder}: {problem}; move it, or use a new folder")
            self.notices.append(f"{self._plan.folder}: still {problem}")

    def _other_files(self) -> Iterator[Path]:
        folder = self._plan.folder
        if not folder.is_dir():
            return
        # The folder that gets a single file is often not a release, but somebody's home.
        audio, rest = scan_folder(folder) if folder == self._plan.output else ([], folder.glob("*"))
        kaldi_folders = {output.folder for output in self._plan.kaldi}
        sensitive = [
            path
            for path in rest
            if path.suffix.lower() in _SENSITIVE_SUFFIXES
            or (kaldi_folders & {*path.parents} and not path.name.lower().startswith(_DOCUMENTS))
        ]
        for path in (*audio, *sensitive):
            if path not in self._stamps and path.is_file() and not path.name.startswith("."):
                yield path


def mute_digest(job: Job) -> str:
    return value_digest(job.annotations.mute)


def _is_empty(path: Path) -> bool:
    return path.is_file() and not path.stat().st_size
