"""Seeded choices that the data leaves open: roles, trials, folds and which speech to use."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from anonkit.bench.cache import fingerprint
from anonkit.bench.protocol import Limits
from anonkit.corpus import Utterance
from anonkit.corpus.split import Split
from anonkit.corpus.trials import Trial

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

_MAX_ENROLMENT = 5
_MAX_IMPOSTORS = 50
_MIN_SPEAKERS_TO_HOLD_OUT = 20
_FOLDS = 5


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_speaker(utterances: Iterable[Utterance]) -> dict[str, list[Utterance]]:
    return grouped(utterances, lambda utterance: str(utterance.speaker))


def shuffled(names: Iterable[str], *seed: object) -> list[str]:
    """A seeded order that depends neither on the input order nor on the other names."""
    return sorted(names, key=lambda name: fingerprint(seed, name))


def sample(utterances: Iterable[Utterance], count: int | None, seed: int) -> list[Utterance]:
    by_id = {utterance.id: utterance for utterance in utterances}
    return [by_id[name] for name in shuffled(by_id, seed)[:count]]


def complete(split: Split, seed: int) -> tuple[Split, list[str]]:
    """Fill in what is missing, and return a sentence about each such choice."""
    notes = []
    if not split.training and len(speakers := by_speaker(split.pool)) >= _MIN_SPEAKERS_TO_HOLD_OUT:
        sexes = grouped(shuffled(speakers, seed), lambda speaker: speakers[speaker][0].sex)
        held_out = {speaker for group in sexes.values() for speaker in group[1::2]}
        split = replace(
            split,
            training=[u for u in split.pool if u.speaker in held_out],
            pool=[u for u in split.pool if u.speaker not in held_out],
        )
        notes.append(
            f"{len(held_out)} of {len(speakers)} speakers were set aside to train attackers."
        )
    if split.pool:
        parts = [_divide(utterances, seed) for utterances in by_speaker(split.pool).values()]
        enrolment, tests = ([u for part in parts for u in part[side]] for side in (0, 1))
        split = replace(split, pool=(), enrolment=enrolment, tests=tests)
    if not split.trials:
        split = replace(split, trials=_trials(split, seed))
        notes.append(f"The trial list was made from seed {seed}.")
    if split.emotional and not split.folds:
        actors = shuffled(by_speaker(split.emotional), seed)
        split = replace(split, folds={actor: str(n % _FOLDS) for n, actor in enumerate(actors)})
    return split, notes


def apply_limits(split: Split, limits: Limits, seed: int) -> Split:
    """Keep as much speech as the limits allow. Training speakers with more files come first."""

    def capped(groups: Iterable[list[Utterance]], count: int | None) -> list[Utterance]:
        return [utterance for group in groups for utterance in sample(group, count, seed)]

    tests = capped(by_speaker(split.tests).values(), limits.trials_per_speaker)
    kept = {utterance.id for utterance in tests}
    by_emotion = grouped(split.emotional, lambda utterance: (utterance.speaker, utterance.emotion))
    training = {
        speaker: sample(utterances, limits.training_clips, seed)
        for speaker, utterances in by_speaker(split.training).items()
    }
    most_first = sorted(shuffled(training, seed), key=lambda speaker: -len(training[speaker]))
    return replace(
        split,
        tests=tests,
        trials=[trial for trial in split.trials if trial.utterance in kept],
        emotional=capped(by_emotion.values(), limits.clips_per_emotion),
        training=[
            u for speaker in most_first[: limits.training_speakers] for u in training[speaker]
        ],
    )


def _divide(utterances: Sequence[Utterance], seed: int) -> tuple[list[Utterance], list[Utterance]]:
    """Enrol from one folder, such as a chapter, and test on the others, to avoid channel cues."""
    utterances = sample(utterances, None, seed)
    count = min(_MAX_ENROLMENT, (len(utterances) + 1) // 3)
    session = [u for u in utterances if u.path.parent == utterances[0].path.parent]
    others = [u for u in utterances if u.path.parent != utterances[0].path.parent]
    if len(session) >= count and len(others) >= count > 0:
        return session[:count], others
    return utterances[:count], utterances[count:]


def _trials(split: Split, seed: int) -> list[Trial]:
    """Try each utterance against its true speaker, and against others of that speaker's sex."""
    sexes = {str(u.speaker): u.sex for u in split.enrolment}
    tests = by_speaker(split.tests)
    trials = []
    for speaker in sexes.keys() & tests.keys():
        others = [other for other in shuffled(tests, seed, speaker) if other != speaker]
        same_sex = [other for other in others if tests[other][0].sex == sexes[speaker]]
        if impostors := (same_sex or others)[:_MAX_IMPOSTORS]:
            for test_speaker in (speaker, *impostors):
                trials += [
                    Trial(speaker, u.id, test_speaker == speaker) for u in tests[test_speaker]
                ]
    return sorted(trials)
