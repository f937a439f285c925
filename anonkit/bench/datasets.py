"""From a protocol's data to checked datasets, before any long work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

import numpy as np

from anonkit.audio import read_audio
from anonkit.bench import design
from anonkit.bench.cache import file_digest, fingerprint
from anonkit.bench.context import BenchContext
from anonkit.bench.protocol import Limits, Protocol
from anonkit.corpus import Corpus, Utterance
from anonkit.corpus.layouts import read_splits
from anonkit.corpus.split import Split
from anonkit.defaults import DEMO
from anonkit.errors import AnonkitError
from anonkit.evaluation import RATE, Clip, Dataset


@dataclass(frozen=True)
class Prepared:
    dataset: Dataset
    split: Split
    """The whole of the data, whatever the limits."""
    notes: Sequence[str]
    is_demo: bool

    @cached_property
    def digest(self) -> str:
        """Names the audio, the labels and the trials, but not where the files are."""
        data = self.dataset
        parts = [
            [(c.id, c.digest, c.speaker, c.sex, c.text, c.emotion) for c in part]
            for part in (data.enrolment, data.tests, data.training, data.emotional)
        ]
        return fingerprint(parts, [str(trial) for trial in data.trials], dict(data.folds))


def prepare(protocol: Protocol, workshop: BenchContext) -> list[Prepared]:
    source = protocol.data or DEMO
    splits = read_splits(source)
    names = [split.name for split in splits]
    for name in set(protocol.splits) - set(names):
        raise AnonkitError(f"{source}: has no split '{name}', only {', '.join(names)}")
    prepared = []
    for split in _with_other_data(splits, protocol):
        if split.name in (protocol.splits or names):
            whole, notes = design.complete(split, protocol.seed)
            used = design.thin(whole, protocol.limits, protocol.seed)
            _check(whole, used)
            dataset = _load(used, protocol.limits, workshop)
            prepared.append(Prepared(dataset, whole, notes, source.resolve() == DEMO.resolve()))
    return prepared


def inspect(utterances: Sequence[Utterance], workshop: BenchContext) -> list[Clip]:
    """Decode each file, unless one with the same content has been decoded before."""

    def clip(u: Utterance) -> Clip:
        if not u.path.is_file():
            raise AnonkitError(f"{u.path}: there is no audio for the utterance '{u.id}'")
        digest = file_digest(u.path)
        length = workshop.cache.array(
            ("length", digest), lambda: np.array(len(read_audio(u.path, RATE)))
        )
        seconds = int(length) / RATE
        return Clip(u.id, str(u.speaker), u.path, digest, seconds, u.sex, u.text, u.emotion)

    return workshop.map("Checking audio", clip, utterances)


def excerpt(clip: Clip, span: tuple[int, int]) -> Clip:
    seconds = (span[1] - span[0]) / RATE
    return replace(
        clip, span=span, seconds=seconds, digest=fingerprint(clip.digest, span), text=None
    )


def _with_other_data(splits: list[Split], protocol: Protocol) -> list[Split]:
    if protocol.train_data:
        corpora = [Corpus(tuple(other.everything())) for other in read_splits(protocol.train_data)]
        training = Corpus.merge(corpora).utterances
        splits = [replace(split, training=training) for split in splits]
    if protocol.emotion_data:
        acted = read_splits(protocol.emotion_data)[0]
        if not acted.emotional:
            raise AnonkitError(f"{protocol.emotion_data}: has no emotion labels")
        splits = [replace(split, emotional=acted.emotional, folds=acted.folds) for split in splits]
    return splits


def _check(whole: Split, used: Split) -> None:
    def refuse(problem: str) -> AnonkitError:
        return AnonkitError(f"{whole.name}: {problem}")

    Corpus.merge([Corpus(tuple(whole.everything()))])
    if not whole.tests:
        raise refuse("has no trial utterances")
    enrolled = {utterance.id for utterance in whole.enrolment}
    if both := enrolled & {trial.utterance for trial in whole.trials}:
        raise refuse(f"the utterance '{min(both)}' is both enrolment and trial")
    measured = design.by_speaker([*whole.enrolment, *whole.tests])
    if shared := measured.keys() & design.by_speaker(whole.training).keys():
        raise refuse(f"the speaker '{min(shared)}' is both measured and in the training speech")
    if loose := design.by_speaker(whole.emotional).keys() - whole.folds.keys():
        raise refuse(f"the speaker '{min(loose)}' has emotion labels but no fold")
    sexes = {str(utterance.speaker): utterance.sex for utterance in whole.enrolment}
    for sex, trials in design.grouped(used.trials, lambda trial: sexes[trial.speaker]).items():
        if len({trial.is_target for trial in trials}) < 2:
            raise refuse(f"the trials of sex {sex or 'unknown'} need both targets and nontargets")


def _load(split: Split, limits: Limits, workshop: BenchContext) -> Dataset:
    everything = split.everything()
    clips = dict(zip(everything, inspect(everything, workshop), strict=True))
    enrolment, tests, training, emotional = (
        sorted((clips[utterance] for utterance in part), key=lambda clip: clip.id)
        for part in (split.enrolment, split.tests, split.training, split.emotional)
    )
    if limits.training_clip_seconds:
        length = round(limits.training_clip_seconds * RATE)
        speakers = design.grouped(training, lambda clip: clip.speaker).values()
        training = [cut for own in speakers for cut in _cut(own, length)[: limits.training_clips]]
    return Dataset(split.name, enrolment, tests, split.trials, training, emotional, split.folds)


def _cut(clips: Sequence[Clip], length: int) -> list[Clip]:
    """Take excerpts from each file in turn. Each gets its own pseudo-voice to learn from."""
    excerpts = [
        [
            excerpt(clip, (start, start + length))
            for start in range(0, round(clip.seconds * RATE) - length + 1, length)
        ]
        or [clip]
        for clip in clips
    ]
    return [clip for turn in zip_longest(*excerpts) for clip in turn if clip]
