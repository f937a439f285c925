"""Audio that leaves the cache: sets for VoicePrivacy's evaluation, and examples for the page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from anonkit.audio.encode import write_audio
from anonkit.bench.datasets import inspect
from anonkit.bench.design import grouped
from anonkit.bench.reports.page import Example
from anonkit.bench.reports.voiceprivacy import suffixes
from anonkit.bench.runner import Benchmark
from anonkit.corpus import Utterance, kaldi
from anonkit.corpus.split import Split, safe_id
from anonkit.errors import AnonkitError
from anonkit.evaluation import RATE, Clip

_EXAMPLES = 3
_LONGEST_EXAMPLE = 10


@dataclass(frozen=True)
class _Set:
    name: str
    utterances: Sequence[Utterance]
    protocol: dict[str, list[str]] = field(default_factory=dict)


class Export:
    """Every utterance of every set, whatever the limits, as FOLDER/SET_SUFFIX/wav/ID.wav."""

    def __init__(self, benchmark: Benchmark, folder: Path) -> None:
        self._workshop = benchmark.workshop
        sets = {each.name: each for data in benchmark.data for each in _sets(data.split)}
        suffix = suffixes([system.info.name for system in benchmark.systems[1:]])
        self._jobs = [
            (system, each, folder / f"{each.name}{suffix[system.info.name]}")
            for system in benchmark.systems
            if system.info.kind == "method"
            for each in sets.values()
        ]
        for _, _, target in self._jobs:
            if kaldi.is_kaldi(target):
                raise AnonkitError(f"{target}: already holds a data set; choose a new folder")
        self._clips = {
            name: inspect(each.utterances, self._workshop) for name, each in sets.items()
        }
        folder.mkdir(parents=True, exist_ok=True)

    def write(self) -> None:
        for system, each, target in self._jobs:
            clips = system.anonymized(self._clips[each.name])
            files = [(target / kaldi.audio_name(clip.id), clip) for clip in clips]
            self._workshop.map(f"Exporting {target.name}", lambda file: _write(*file), files)
        # Tables come last, so that an interrupted export can be run again.
        for _, each, target in self._jobs:
            named = [replace(u, speaker=safe_id(str(u.speaker))) for u in each.utterances]
            kaldi.write_kaldi(target, named, each.protocol)


def examples(benchmark: Benchmark) -> list[Example]:
    """A few short trial utterances, before and after."""
    tests = benchmark.data[0].dataset.tests
    short = [clip for clip in tests if clip.seconds <= _LONGEST_EXAMPLE]
    short = short or [min(tests, key=lambda clip: clip.seconds)]
    with TemporaryDirectory(dir=benchmark.workshop.cache.root) as scratch:

        def flac(clip: Clip) -> bytes:
            _write(path := Path(scratch, "example.flac"), clip)
            return path.read_bytes()

        return [
            Example(
                clip.id,
                clip.text,
                {each.info.name: flac(each.anonymized([clip])[0]) for each in benchmark.systems},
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
        utterances = [tests[used] for used in sorted({trial.utterance for trial in trials})]
        yield _Set(f"{name}_trials_{sex or 'mixed'}", utterances, {"trials": lines})
    if split.emotional:
        folds = sorted(
            f"{safe_id(speaker)} {safe_id(fold)}" for speaker, fold in split.folds.items()
        )
        yield _Set(f"{name}_emotion", split.emotional, {"spk2fold": folds})
    if split.training:
        yield _Set(f"{name}_train", split.training)
