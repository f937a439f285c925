"""Deciding, before any work, which input becomes which output."""

import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from anonkit.annotations.matching import Mute, Turns, find_mute, find_turns
from anonkit.annotations.model import Annotations, Channels
from anonkit.audio.formats import FORMATS, format_for
from anonkit.corpus import Utterance, kaldi
from anonkit.corpus.folder import AUDIO_SUFFIXES, corpus_from_files, distinct_stems, scan_folder
from anonkit.errors import AnonkitError
from anonkit.pipeline.jobs import Job
from anonkit.utils.files import unused_name


@dataclass(frozen=True)
class KaldiOutput:
    """A Kaldi directory to write, with its utterances by their target."""

    folder: Path
    utterances: dict[Path, Utterance]
    protocol: dict[str, list[str]]


@dataclass
class Plan:
    """The jobs of a run. `output` is `folder` or, for a single file, a file in it."""

    output: Path
    folder: Path
    jobs: list[Job] = field(default_factory=list)
    naming: Literal["folder", "file", "automatic file"] = "folder"
    """What the user named as the output, if anything."""
    kaldi: list[KaldiOutput] = field(default_factory=list)
    ignored: list[Path] = field(default_factory=list)
    speaker_notices: list[str] = field(default_factory=list)

    @property
    def targets(self) -> list[Path]:
        """Every file that the run may write."""
        tables = [output.folder / name for output in self.kaldi for name in kaldi.TABLES]
        return [job.target for job in self.jobs] + tables

    def annotate(
        self,
        turns: Turns | None,
        mute: Mute,
        channels: Channels,
        track: int | None = None,
        channel: int | None = None,
    ) -> None:
        """Give each job its turns, its spans to mute, and the audio to take from its source."""
        if self.kaldi and channels != "mix":
            raise AnonkitError("a Kaldi directory is always written with one channel")
        if channel is not None and channels != "mix":
            raise AnonkitError(
                "--channel takes one channel and --channels keeps all; give only one"
            )
        ids = {
            target: u.segment.recording if u.segment else u.id
            for output in self.kaldi
            for target, u in output.utterances.items()
        }
        job_names = [(job.source, ids.get(job.target) or self._id(job)) for job in self.jobs]
        names = list(dict.fromkeys(job_names))
        found = zip(names, find_turns(turns, names), find_mute(mute, names), strict=True)
        annotations = {name: Annotations.of(its, spans, channels) for name, its, spans in found}
        self.jobs = [
            replace(job, annotations=annotations[name], track=track, channel=channel)
            for job, name in zip(self.jobs, job_names, strict=True)
        ]

    def add_folders(self, targets: dict[Path, Path], suffix: str) -> None:
        """Add each input folder, given with its output folder."""
        corpora = {}
        for source, target in targets.items():
            if kaldi.is_kaldi(source):
                self._add_kaldi(source, target, suffix)
            else:
                audio, ignored = scan_folder(source)
                corpora[source] = corpus_from_files(source, audio).utterances
                self.ignored += ignored
        # A subfolder's name, unlike an id in utt2spk, need not mean the same person elsewhere.
        uses = Counter(name for each in corpora.values() for name in {u.speaker for u in each})
        if repeated := sorted(name for name, count in uses.items() if name and count > 1):
            self.speaker_notices.append(
                f"Several inputs have a subfolder '{repeated[0]}'; each counts as another speaker. "
                "For one voice for each input folder, give the folder that holds them."
            )
        for source, utterances in corpora.items():
            target = targets[source]
            for u in utterances:
                speaker = u.speaker
                if speaker and uses[speaker] > 1:
                    speaker = (target / speaker).relative_to(self.folder).as_posix()
                self.jobs.append(Job(u.path, target / f"{u.id}{suffix}", speaker))

    def _add_kaldi(self, source: Path, target: Path, suffix: str) -> None:
        utterances = kaldi.read_kaldi(source, segments=True).utterances
        if suffix != ".wav":
            raise AnonkitError(f"{source}: a Kaldi directory is always written as WAV")
        if kaldi.is_kaldi(target):
            present = {name for _, name, _ in kaldi.read_rows(target / "wav.scp")}
            if not present <= {u.id for u in utterances}:
                raise AnonkitError(f"{target}: holds another data set; choose a new folder")
        in_time = sorted(utterances, key=lambda u: (u.path, u.segment.start) if u.segment else ())
        targets = {target / kaldi.audio_name(u.id): u for u in in_time}
        for path, u in targets.items():
            self.jobs.append(Job(u.path, path, u.speaker, kaldi.RATE, segment=u.segment))
        self.kaldi.append(KaldiOutput(target, targets, kaldi.read_protocol(source)))

    def _id(self, job: Job) -> str:
        if self.naming != "folder":
            return job.source.stem
        return job.target.relative_to(self.folder).with_suffix("").as_posix()


def make_plan(inputs: Sequence[Path], output: Path | None, format: str | None = None) -> Plan:
    """Plan for files, folders and Kaldi directories. With no `output`, choose an unused name."""
    if any(str(path) == "-" for path in (*inputs, output)):
        raise AnonkitError("-: only the command line takes standard input and output; name a path")
    sources = list({_absolute(path): path for path in inputs}.values())
    if not sources:
        raise AnonkitError("no input was given")
    if len(sources) == 1 and not sources[0].exists():
        raise AnonkitError(f"{sources[0]}: no such file or folder")
    suffix = format_suffix(format)
    is_named = output is not None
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
        plan = Plan(
            output,
            output.parent,
            [Job(sources[0], output)],
            "file" if is_named else "automatic file",
        )
    _protect_sources(plan.jobs)
    return plan


def format_suffix(format: str | None) -> str:
    if (name := (format or "wav").lower().lstrip(".")) not in FORMATS:
        raise AnonkitError(f"format must be one of {', '.join(FORMATS)}, not '{format}'")
    return f".{name}"


def _plan_batch(sources: Sequence[Path], output: Path, suffix: str) -> Plan:
    _check_folder(output, sources)
    plan = Plan(output, output)
    if len(sources) == 1:
        plan.add_folders({sources[0]: output}, suffix)
        return plan
    names, folders = _distinct_names(sources), {}
    for source, name, stem in zip(sources, names, distinct_stems(names), strict=True):
        if source.is_dir():
            folders[source] = output / name
        else:
            plan.jobs.append(Job(source, output / f"{stem}{suffix}"))
    plan.add_folders(folders, suffix)
    order = {path: index for index, path in enumerate(sources)}
    plan.jobs.sort(key=lambda job: _input_index(job, order, folders))
    return plan


def _input_index(job: Job, order: dict[Path, int], folders: dict[Path, Path]) -> int:
    inside = (source for source, target in folders.items() if job.target.is_relative_to(target))
    return order[next(inside, job.source)]


def _absolute(path: Path) -> Path:
    """Return an absolute path without `..`, keeping the names of links."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _distinct_names(sources: Sequence[Path]) -> list[Path]:
    """Return last components or, if two are alike, paths below the folder that all share."""
    paths = [_absolute(source) for source in sources]
    if len({path.name.casefold() for path in paths}) == len(paths):
        return [Path(path.name) for path in paths]
    shared = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(shared) for path in paths]


def _unused_name(sources: Sequence[Path], suffix: str) -> Path:
    """Name an output in the working directory or, where that lies in an input, beside the input."""
    first = _absolute(sources[0])
    if len(sources) > 1:
        stem, suffix = "recordings", ""
    else:
        stem, suffix = (first.name, "") if first.is_dir() else (first.stem, suffix)
    enclosing = [path.resolve() for path in sources if Path.cwd().is_relative_to(path.resolve())]
    folder = min(enclosing).parent if enclosing else Path()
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
    sources = {_inode(job.source) for job in jobs} - {None}
    claimed: dict[str, Job] = {}
    for job in jobs:
        if _inode(job.target) in sources:
            raise AnonkitError(f"{job.target}: is an input, and inputs are never overwritten")
        name = unicodedata.normalize("NFC", str(job.target.absolute())).casefold()
        first = claimed.setdefault(name, job)
        if first is not job:
            raise AnonkitError(f"{first.source} and {job.source} would both become {job.target}")


def _inode(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
