"""Loading and validating a protocol's data, before any long work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

import numpy as np

from anonkit.audio import read_audio
from anonkit.bench import design
from anonkit.bench.cache import fingerprint
from anonkit.bench.context import BenchContext
from anonkit.bench.protocol import Limits, Protocol
from anonkit.corpus import Corpus, Utterance
from anonkit.corpus.layouts import read_splits
from anonkit.corpus.split import Split
from anonkit.defaults import DEMO
from anonkit.errors import AnonkitError
from anonkit.evaluation import RATE, Clip, Dataset
from anonkit.pipeline.digest import code_digest
from anonkit.utils.files import file_digest


@dataclass(frozen=True)
class PreparedData:
    dataset: Dataset
    split: Split
    """All the data, before the protocol's limits are applied."""
    notes: Sequence[str]
    is_demo: bool

    @cached_property
    def digest(self) -> str:
        """A hash of the audio, labels and trials. It does not depend on where the files are."""
        data = self.dataset
        parts = [
            [(c.id, c.digest, c.speaker, c.sex, c.text, c.emotion) for c in part]
            for part in (data.enrolment, data.tests, data.training, data.emotional)
        ]
        return fingerprint(parts, [str(trial) for trial in data.trials], dict(data.folds))


def prepare(protocol: Protocol, context: BenchContext) -> list[PreparedData]:
    source = protocol.data or DEMO
    splits = read_splits(source)
    names = [split.name for split in splits]
    for name in set(protocol.splits) - set(names):
        raise AnonkitError(f"{source}: has no split '{name}', only {', '.join(names)}")
    prepared = []
    for split in _with_other_data(splits, protocol):
        if split.name in (protocol.splits or names):
            full, notes = design.complete(split, protocol.seed)
            limited = design.apply_limits(full, protocol.limits, protocol.seed)
            _check(full, limited)
            dataset = _load(limited, protocol.limits, context)
            prepared.append(PreparedData(dataset, full, notes, source.resolve() == DEMO.resolve()))
    return prepared


def load_clips(utterances: Sequence[Utterance], context: BenchContext) -> list[Clip]:
    """Decode each file, unless one with the same content has been decoded before."""
    decoder = code_digest(Clip)

    def clip(u: Utterance) -> Clip:
        if not u.path.is_file():
            raise AnonkitError(f"{u.path}: there is no audio for the utterance '{u.id}'")
        digest = file_digest(u.path)
        length = context.cache.array(
            ("length", decoder, digest), lambda: np.array(len(read_audio(u.path, RATE)))
        )
        seconds = int(length) / RATE
        return Clip(u.id, str(u.speaker), u.path, digest, seconds, u.sex, u.text, u.emotion)

    return context.map("Checking audio", clip, utterances)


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
        emotion = read_splits(protocol.emotion_data)[0]
        if not emotion.emotional:
            raise AnonkitError(f"{protocol.emotion_data}: has no emotion labels")
        splits = [
            replace(split, emotional=emotion.emotional, folds=emotion.folds) for split in splits
        ]
    return splits


def _check(full: Split, limited: Split) -> None:
    def refuse(problem: str) -> AnonkitError:
        return AnonkitError(f"{full.name}: {problem}")

    Corpus.merge([Corpus(tuple(full.everything()))])
    if not full.tests:
        raise refuse("has no trial utterances")
    enrolled = {utterance.id for utterance in full.enrolment}
    if both := enrolled & {trial.utterance for trial in full.trials}:
        raise refuse(f"the utterance '{min(both)}' is both enrolment and trial")
    measured = design.by_speaker([*full.enrolment, *full.tests])
    if shared := measured.keys() & design.by_speaker(full.training).keys():
        raise refuse(f"the speaker '{min(shared)}' is both measured and in the training speech")
    if unassigned := design.by_speaker(full.emotional).keys() - full.folds.keys():
        raise refuse(f"the speaker '{min(unassigned)}' has emotion labels but no fold")
    sexes = {str(utterance.speaker): utterance.sex for utterance in full.enrolment}
    for sex, trials in design.grouped(limited.trials, lambda trial: sexes[trial.speaker]).items():
        if len({trial.is_target for trial in trials}) < 2:
            raise refuse(f"the trials of sex {sex or 'unknown'} need both targets and nontargets")


def _load(split: Split, limits: Limits, context: BenchContext) -> Dataset:
    everything = split.everything()
    clips = dict(zip(everything, load_clips(everything, context), strict=True))
    enrolment, tests, training, emotional = (
        sorted((clips[utterance] for utterance in part), key=lambda clip: clip.id)
        for part in (split.enrolment, split.tests, split.training, split.emotional)
    )
    if limits.training_clip_seconds:
        length = round(limits.training_clip_seconds * RATE)
        speakers = design.grouped(training, lambda clip: clip.speaker).values()
        training = [
            cut for group in speakers for cut in _cut(group, length)[: limits.training_clips]
        ]
    return Dataset(split.name, enrolment, tests, split.trials, training, emotional, split.folds)


def _cut(clips: Sequence[Clip], length: int) -> list[Clip]:
    """Take excerpts from each file in turn. Each is then anonymized in its own pseudo-voice."""
    excerpts = [
        [
            excerpt(clip, (start, start + length))
            for start in range(0, round(clip.seconds * RATE) - length + 1, length)
        ]
        or [clip]
        for clip in clips
    ]
    return [clip for row in zip_longest(*excerpts) for clip in row if clip]
