"""Deciding, before any work, which file becomes which."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from anonkit.audio.encode import codec_for
from anonkit.corpus import Utterance, kaldi, read_corpus
from anonkit.corpus.folder import AUDIO_SUFFIXES, distinct_stems
from anonkit.errors import AnonkitError
from anonkit.pipeline import Job, Pipeline, Progress


@dataclass(frozen=True)
class Result:
    """What a run wrote, and each input that it could not do with a line that says why."""

    output: Path
    written: tuple[Path, ...]
    failures: Mapping[Path, str]


@dataclass(frozen=True)
class _KaldiOutput:
    folder: Path
    utterances: dict[Job, Utterance]
    protocol: dict[str, list[str]]


@dataclass
class Plan:
    """The jobs of a run."""

    output: Path
    jobs: list[Job] = field(default_factory=list)
    _kaldi: list[_KaldiOutput] = field(default_factory=list)

    def carry_out(self, pipeline: Pipeline, progress: Progress = lambda _: None) -> Result:
        failed = pipeline.process(self.jobs, progress)
        for output in self._kaldi:
            if done := [u for job, u in output.utterances.items() if job not in failed]:
                kaldi.write_kaldi(output.folder, done, output.protocol)
        written = tuple(job.target for job in self.jobs if job not in failed)
        return Result(self.output, written, {job.source: why for job, why in failed.items()})

    def add_folder(self, source: Path, target: Path) -> None:
        utterances = read_corpus(source).utterances
        if not kaldi.is_kaldi(source):
            self.jobs += [Job(u.path, target / f"{u.id}.wav", u.speaker) for u in utterances]
            return
        if kaldi.is_kaldi(target):
            present = {name for _, name, _ in kaldi.read_rows(target / "wav.scp")}
            if not present <= {u.id for u in utterances}:
                raise AnonkitError(f"{target}: holds another data set; choose a new folder")
        jobs = {
            Job(u.path, target / kaldi.audio_name(u.id), u.speaker, kaldi.RATE): u
            for u in utterances
        }
        self.jobs += jobs
        self._kaldi.append(_KaldiOutput(target, jobs, kaldi.read_protocol(source)))


def make_plan(inputs: Sequence[Path], output: Path | None) -> Plan:
    """Plan for files, folders and Kaldi directories. With no `output`, choose an unused name."""
    sources = list({_full(path): path for path in inputs}.values())
    if not sources:
        raise AnonkitError("no input was given")
    first = sources[0]
    if len(sources) == 1 and not first.exists():
        raise AnonkitError(f"{first}: no such file or folder")
    plan = Plan(output or _unused_name(sources))
    if len(sources) == 1 and not first.is_dir():
        target = plan.output
        if target.is_dir() or not target.suffix:
            _check_folder(target, sources)
            target /= f"{first.stem}.wav"
        codec_for(target)
        return Plan(target, [Job(first, target)])
    _check_folder(plan.output, sources)
    if len(sources) == 1:
        plan.add_folder(first, plan.output)
        return plan
    names = _distinct_names(sources)
    for source, name, stem in zip(sources, names, distinct_stems(names), strict=True):
        if source.is_dir():
            plan.add_folder(source, plan.output / name)
        else:
            plan.jobs.append(Job(source, plan.output / f"{stem}.wav"))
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


def _unused_name(sources: Sequence[Path]) -> Path:
    """Name an output in the working directory or, where that lies in an input, beside the input."""
    first = _full(sources[0])
    if len(sources) > 1:
        stem, suffix = "recordings", ""
    else:
        stem, suffix = (first.name, "") if first.is_dir() else (first.stem, ".wav")
    around = [path.resolve() for path in sources if Path.cwd().is_relative_to(path.resolve())]
    folder = min(around).parent if around else Path()
    names = (folder / f"{stem}-anonymized{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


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
