"""Loading and validating a protocol's data, before any long work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

import numpy as np

from anonkit.audio import read_audio
from anonkit.bench import design
from anonkit.bench.cache import fingerprint
from anonkit.bench.context import BenchContext
from anonkit.bench.protocol import Protocol
from anonkit.corpus import Corpus, Utterance
from anonkit.corpus.layouts import read_splits
from anonkit.corpus.split import Split
from anonkit.defaults import DEMO
from anonkit.errors import AnonkitError
from anonkit.evaluation import RATE, Clip, Dataset, EmotionCorpus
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
        corpora = data.emotion_corpora
        parts = [
            [(c.id, c.digest, c.speaker, c.sex, c.text, c.emotion) for c in part]
            for part in (data.enrolment, data.tests, data.training, *(c.clips for c in corpora))
        ]
        folds = [(corpus.name, dict(corpus.folds)) for corpus in corpora]
        return fingerprint(parts, [str(trial) for trial in data.trials], folds)


def prepare(protocol: Protocol, context: BenchContext) -> list[PreparedData]:
    source = protocol.data or DEMO
    splits = read_splits(source)
    names = [split.name for split in splits]
    for name in set(protocol.splits) - set(names):
        raise AnonkitError(f"{source}: has no split '{name}', only {', '.join(names)}")
    if protocol.train_data:
        others = [Corpus(tuple(other.everything())) for other in read_splits(protocol.train_data)]
        splits = [replace(split, training=Corpus.merge(others).utterances) for split in splits]
    emotion_data = [_read_emotions(path) for path in protocol.emotion_data]
    given_ids = {utterance.id for each in emotion_data for utterance in each.emotional}
    prepared = []
    for split in splits:
        if split.name in (protocol.splits or names):
            # A corpus that is given again, as a copy, replaces the one inside the data.
            is_replaced = given_ids & {utterance.id for utterance in split.emotional}
            corpora = _emotion_corpora(emotion_data + [split] * (not is_replaced), protocol.seed)
            if corpora:
                split = replace(split, emotional=corpora[0].emotional, folds=corpora[0].folds)
            full, notes = design.complete(split, protocol.seed)
            limited = design.apply_limits(full, protocol.limits, protocol.seed)
            _check(full, limited, corpora)
            dataset = _load(limited, corpora, protocol, context)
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


def _read_emotions(path: Path) -> Split:
    split = read_splits(path)[0]
    if not split.emotional:
        raise AnonkitError(f"{path}: has no emotion labels")
    return split


def _emotion_corpora(splits: Sequence[Split], seed: int) -> list[Split]:
    """The labelled speech of each split, under a distinct name. A repeated corpus counts once."""
    corpora: dict[str, Split] = {}
    for split in splits:
        taken = {u.path.resolve() for corpus in corpora.values() for u in corpus.emotional}
        if any(u.path.resolve() not in taken for u in split.emotional):
            sets = (folder.name for folder in split.kaldi_folders if (folder / "utt2emo").exists())
            name = next(sets, "") or split.name
            name += f" ({len(corpora) + 1})" if name in corpora else ""
            corpus = Split(name, emotional=split.emotional, folds=split.folds)
            corpora[name] = design.complete(corpus, seed)[0]
    return list(corpora.values())


def _check(full: Split, limited: Split, corpora: Sequence[Split]) -> None:
    def refuse(problem: str) -> AnonkitError:
        return AnonkitError(f"{full.name}: {problem}")

    Corpus.merge([Corpus(tuple(split.everything())) for split in (full, *corpora[1:])])
    if not full.tests:
        raise refuse("has no trial utterances")
    enrolled = {utterance.id for utterance in full.enrolment}
    if both := enrolled & {trial.utterance for trial in full.trials}:
        raise refuse(f"the utterance '{min(both)}' is both enrolment and trial")
    measured = design.by_speaker([*full.enrolment, *full.tests])
    if shared := measured.keys() & design.by_speaker(full.training).keys():
        raise refuse(f"the speaker '{min(shared)}' is both measured and in the training speech")
    for corpus in corpora:
        if unassigned := design.by_speaker(corpus.emotional).keys() - corpus.folds.keys():
            raise refuse(f"the speaker '{min(unassigned)}' has emotion labels but no fold")
    sexes = {str(utterance.speaker): utterance.sex for utterance in full.enrolment}
    for sex, trials in design.grouped(limited.trials, lambda trial: sexes[trial.speaker]).items():
        if len({trial.is_target for trial in trials}) < 2:
            raise refuse(f"the trials of sex {sex or 'unknown'} need both targets and nontargets")


def _load(
    split: Split, corpora: Sequence[Split], protocol: Protocol, context: BenchContext
) -> Dataset:
    limits = protocol.limits
    emotional = [design.apply_limits(each, limits, protocol.seed).emotional for each in corpora]
    parts = split.enrolment, split.tests, split.training, *emotional
    everything = list(dict.fromkeys(utterance for part in parts for utterance in part))
    clips = dict(zip(everything, load_clips(everything, context), strict=True))
    enrolment, tests, training, *labelled = (
        sorted((clips[utterance] for utterance in part), key=lambda clip: clip.id) for part in parts
    )
    if limits.training_clip_seconds:
        length = round(limits.training_clip_seconds * RATE)
        speakers = design.grouped(training, lambda clip: clip.speaker).values()
        training = [
            cut for group in speakers for cut in _cut(group, length)[: limits.training_clips]
        ]
    emotions = [
        EmotionCorpus(c.name, part, c.folds) for c, part in zip(corpora, labelled, strict=True)
    ]
    return Dataset(split.name, enrolment, tests, split.trials, training, emotions)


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
