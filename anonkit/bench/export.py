"""Audio copied out of the cache: VoicePrivacy data sets, and examples for the HTML report."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from anonkit.audio.encode import write_audio
from anonkit.bench.datasets import load_clips
from anonkit.bench.design import grouped
from anonkit.bench.reports.page import Example
from anonkit.bench.reports.voiceprivacy import suffixes
from anonkit.bench.runner import BenchmarkRunner
from anonkit.bench.systems import System
from anonkit.corpus import Utterance, kaldi
from anonkit.corpus.split import Split, safe_id
from anonkit.errors import AnonkitError
from anonkit.evaluation import RATE, Clip

_EXAMPLES = 3
_MAX_EXAMPLE_SECONDS = 10


@dataclass(frozen=True)
class _Set:
    name: str
    utterances: Sequence[Utterance]
    protocol: dict[str, list[str]] = field(default_factory=dict)


class Export:
    """Writes every utterance, ignoring the protocol's limits, as FOLDER/SET_SUFFIX/wav/ID.wav."""

    def __init__(self, runner: BenchmarkRunner, folder: Path) -> None:
        self._context, self._folder = runner.context, folder
        sets = {each.name: each for data in runner.data for each in _sets(data.split)}
        suffix = suffixes([system.info.name for system in runner.systems[1:]])
        self._jobs = {
            f"{each.name}{suffix[system.info.name]}": (system, each)
            for system in runner.systems
            if system.info.kind == "method"
            for each in sets.values()
        }
        folder.mkdir(parents=True, exist_ok=True)
        self._check_targets()
        self._clips = {
            name: load_clips(each.utterances, self._context) for name, each in sets.items()
        }

    def write(self) -> None:
        """Move the sets into place only when all are complete, so a stopped export can rerun."""
        with TemporaryDirectory(prefix=".export-", dir=self._folder) as staging:
            for name, (system, each) in self._jobs.items():
                self._write_set(system, each, Path(staging, name))
            self._check_targets()
            for name in self._jobs:
                Path(staging, name).rename(self._folder / name)

    def _check_targets(self) -> None:
        for target in (self._folder / name for name in self._jobs):
            if target.is_symlink() or target.exists():
                raise AnonkitError(f"{target}: already exists; remove it, or export elsewhere")

    def _write_set(self, system: System, each: _Set, target: Path) -> None:
        clips = system.anonymized(self._clips[each.name])
        files = [(target / kaldi.audio_name(clip.id), clip) for clip in clips]
        self._context.map(f"Exporting {target.name}", lambda file: _write(*file), files)
        utterances = [replace(u, speaker=safe_id(str(u.speaker))) for u in each.utterances]
        kaldi.write_kaldi(target, utterances, each.protocol)
        # VoicePrivacy runs in the parent of its data folder, and resolves paths from there.
        prefix = f"{Path(os.path.abspath(self._folder)).name}/{target.name}"  # noqa: PTH100
        ids = sorted(utterance.id for utterance in utterances)
        lines = "".join(f"{name} {prefix}/{kaldi.audio_name(name)}\n" for name in ids)
        (target / "wav.scp").write_text(lines, encoding="utf-8", newline="\n")


def examples(runner: BenchmarkRunner) -> list[Example]:
    """A few short trial utterances, before and after."""
    tests = runner.data[0].dataset.tests
    short = [clip for clip in tests if clip.seconds <= _MAX_EXAMPLE_SECONDS]
    short = short or [min(tests, key=lambda clip: clip.seconds)]
    with TemporaryDirectory(dir=runner.context.cache.root) as scratch:

        def flac(clip: Clip) -> bytes:
            _write(path := Path(scratch, "example.flac"), clip)
            return path.read_bytes()

        return [
            Example(
                clip.id,
                clip.text,
                {each.info.name: flac(each.anonymized([clip])[0]) for each in runner.systems},
            )
            for clip in short[:: -(-len(short) // _EXAMPLES)]
        ]


def _write(path: Path, clip: Clip) -> None:
    write_audio(path, [clip.read()], RATE)


def _sets(split: Split) -> Iterator[_Set]:
    if len(split.kaldi_folders) > 1:
        for folder in split.kaldi_folders:
            yield _Set(
                folder.name, kaldi.read_kaldi(folder).utterances, kaldi.read_protocol(folder)
            )
        return
    name = safe_id(split.name)
    sexes = {u.speaker: u.sex for u in split.enrolment}
    tests = {u.id: u for u in split.tests}
    if split.enrolment:
        yield _Set(f"{name}_enrolls", split.enrolment)
    for sex, trials in grouped(split.trials, lambda trial: sexes[trial.speaker]).items():
        lines = [str(replace(trial, speaker=safe_id(trial.speaker))) for trial in trials]
        utterances = [tests[each] for each in sorted({trial.utterance for trial in trials})]
        yield _Set(f"{name}_trials_{sex or 'mixed'}", utterances, {"trials": lines})
    if split.emotional:
        folds = sorted(
            f"{safe_id(speaker)} {safe_id(fold)}" for speaker, fold in split.folds.items()
        )
        yield _Set(f"{name}_emotion", split.emotional, {"spk2fold": folds})
    if split.training:
        yield _Set(f"{name}_train", split.training)
