"""Deciding, before any work, which file becomes which."""

import os
import unicodedata
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from anonkit.annotations.matching import Mute, Turns, find_mute, find_turns
from anonkit.annotations.model import Annotations, Channels
from anonkit.audio.formats import FORMATS, format_for
from anonkit.corpus import Utterance, kaldi, read_corpus
from anonkit.corpus.folder import AUDIO_SUFFIXES, distinct_stems
from anonkit.errors import AnonkitError
from anonkit.pipeline.pipeline import Job
from anonkit.utils.files import unused_name


@dataclass(frozen=True)
class _KaldiOutput:
    folder: Path
    utterances: dict[Path, Utterance]
    protocol: dict[str, list[str]]


@dataclass
class Plan:
    """The jobs of a run. `output` is `folder` or, for a single file, a file in it."""

    output: Path
    folder: Path
    jobs: list[Job] = field(default_factory=list)
    named_by_user: bool = False
    _kaldi: list[_KaldiOutput] = field(default_factory=list)

    def add_folder(self, source: Path, target: Path, suffix: str) -> None:
        utterances = read_corpus(source).utterances
        if not kaldi.is_kaldi(source):
            self.jobs += [Job(u.path, target / f"{u.id}{suffix}", u.speaker) for u in utterances]
            return
        if suffix != ".wav":
            raise AnonkitError(f"{source}: a Kaldi directory is always written as WAV")
        if kaldi.is_kaldi(target):
            present = {name for _, name, _ in kaldi.read_rows(target / "wav.scp")}
            if not present <= {u.id for u in utterances}:
                raise AnonkitError(f"{target}: holds another data set; choose a new folder")
        targets = {target / kaldi.audio_name(u.id): u for u in utterances}
        self.jobs += [Job(u.path, path, u.speaker, kaldi.RATE) for path, u in targets.items()]
        self._kaldi.append(_KaldiOutput(target, targets, kaldi.read_protocol(source)))

    def add_annotations(self, turns: Turns | None, mute: Mute, channels: Channels) -> None:
        """Give each job its turns and its spans to mute."""
        if self._kaldi and channels != "mix":
            raise AnonkitError("a Kaldi directory is always written with one channel")
        ids = {path: u.id for output in self._kaldi for path, u in output.utterances.items()}
        names = [(job.source, ids.get(job.target) or self._id(job)) for job in self.jobs]
        found = zip(self.jobs, find_turns(turns, names), find_mute(mute, names), strict=True)
        self.jobs = [
            replace(job, annotations=Annotations.of(own_turns, spans, channels))
            for job, own_turns, spans in found
        ]

    def write_tables(self, failed: Container[Job]) -> None:
        """Make Kaldi directories of the audio that is there."""
        written = {job.target for job in self.jobs if job not in failed}
        for output in self._kaldi:
            if done := [u for path, u in output.utterances.items() if path in written]:
                kaldi.write_kaldi(output.folder, done, output.protocol)

    def _id(self, job: Job) -> str:
        if self.named_by_user:
            return job.source.stem
        return job.target.relative_to(self.folder).with_suffix("").as_posix()


def make_plan(inputs: Sequence[Path], output: Path | None, format: str | None = None) -> Plan:
    """Plan for files, folders and Kaldi directories. With no `output`, choose an unused name."""
    sources = list({_full(path): path for path in inputs}.values())
    if not sources:
        raise AnonkitError("no input was given")
    if len(sources) == 1 and not sources[0].exists():
        raise AnonkitError(f"{sources[0]}: no such file or folder")
    suffix = f".{(format or 'wav').lower().lstrip('.')}"
    if suffix[1:] not in FORMATS:
        raise AnonkitError(f"format must be one of {', '.join(FORMATS)}, not '{format}'")
    output = output or _unused_name(sources, suffix)
    if len(sources) > 1 or sources[0].is_dir():
        plan = _plan_batch(sources, output, suffix)
    elif output.is_dir() or not output.suffix:
        _check_folder(output, sources)
        target = output / f"{sources[0].stem}{suffix}"
        plan = Plan(target, output, [Job(sources[0], target)])
    else:
        format_for(output)
        if format and output.suffix.lower() != suffix:
            raise AnonkitError(f"{output}: does not end in {suffix}, the format that was asked for")
        plan = Plan(output, output.parent, [Job(sources[0], output)], named_by_user=True)
    _protect_sources(plan.jobs)
    return plan


def _plan_batch(sources: Sequence[Path], output: Path, suffix: str) -> Plan:
    _check_folder(output, sources)
    plan = Plan(output, output)
    if len(sources) == 1:
        plan.add_folder(sources[0], output, suffix)
        return plan
    names = _distinct_names(sources)
    for source, name, stem in zip(sources, names, distinct_stems(names), strict=True):
        if source.is_dir():
            plan.add_folder(source, output / name, suffix)
        else:
            plan.jobs.append(Job(source, output / f"{stem}{suffix}"))
    return plan


def _full(path: Path) -> Path:
    """Return an absolute path without `..`, keeping the names of links."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _distinct_names(sources: Sequence[Path]) -> list[Path]:
    """Return last components or, if two are alike, paths below the folder that all share."""
    paths = [_full(source) for source in sources]
    if len({path.name.casefold() for path in paths}) == len(paths):
        return [Path(path.name) for path in paths]
    shared = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(shared) for path in paths]


def _unused_name(sources: Sequence[Path], suffix: str) -> Path:
    """Name an output in the working directory or, where that lies in an input, beside the input."""
    first = _full(sources[0])
    if len(sources) > 1:
        stem, suffix = "recordings", ""
    else:
        stem, suffix = (first.name, "") if first.is_dir() else (first.stem, suffix)
    around = [path.resolve() for path in sources if Path.cwd().is_relative_to(path.resolve())]
    folder = min(around).parent if around else Path()
    return unused_name(folder / f"{stem}-anonymized", suffix)


def _check_folder(output: Path, sources: Sequence[Path]) -> None:
    """Keep anonymized files apart from originals, so that neither is taken for the other."""
    if not output.is_dir() and (output.exists() or output.suffix.lower() in AUDIO_SUFFIXES):
        raise AnonkitError(f"{output}: the output must be a folder here")
    target = output.resolve()
    for source in sources:
        if not source.is_dir():
            if source.parent.resolve() == target:
                raise AnonkitError(f"{output}: holds the input {source}; choose another folder")
        elif target.is_relative_to(source.resolve()):
            raise AnonkitError(f"{output}: the output may not lie in the input folder {source}")
        elif source.resolve().is_relative_to(target):
            raise AnonkitError(f"{output}: the output may not contain the input folder {source}")


def _protect_sources(jobs: Sequence[Job]) -> None:
    """Refuse jobs that would write over a source or over each other, on any file system."""
    sources = {_identity(job.source) for job in jobs} - {None}
    claimed: dict[str, Job] = {}
    for job in jobs:
        if _identity(job.target) in sources:
            raise AnonkitError(f"{job.target}: is an input, and inputs are never overwritten")
        name = unicodedata.normalize("NFC", str(job.target.absolute())).casefold()
        first = claimed.setdefault(name, job)
        if first is not job:
            raise AnonkitError(f"{first.source} and {job.source} would both become {job.target}")


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
