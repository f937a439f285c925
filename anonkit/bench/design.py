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

_ENROLMENT = 5
_MOST_IMPOSTORS = 50
_FEWEST_TO_HOLD_OUT = 20
_FOLDS = 5


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_speaker(utterances: Iterable[Utterance]) -> dict[str, list[Utterance]]:
    return grouped(utterances, lambda utterance: str(utterance.speaker))


def shuffled(names: Iterable[str], *seed: object) -> list[str]:
    """An order that depends on neither the given order nor on which other names there are."""
    return sorted(names, key=lambda name: fingerprint(seed, name))


def sample(utterances: Iterable[Utterance], count: int | None, seed: int) -> list[Utterance]:
    by_id = {utterance.id: utterance for utterance in utterances}
    return [by_id[name] for name in shuffled(by_id, seed)[:count]]


def complete(split: Split, seed: int) -> tuple[Split, list[str]]:
    """Fill in what is missing, and return a sentence about each such choice."""
    notes = []
    if not split.training and len(speakers := by_speaker(split.pool)) >= _FEWEST_TO_HOLD_OUT:
        sexes = grouped(shuffled(speakers, seed), lambda speaker: speakers[speaker][0].sex)
        held = {speaker for group in sexes.values() for speaker in group[1::2]}
        split = replace(
            split,
            training=[u for u in split.pool if u.speaker in held],
            pool=[u for u in split.pool if u.speaker not in held],
        )
        notes.append(f"{len(held)} of {len(speakers)} speakers were set aside to train attackers.")
    if split.pool:
        parts = [_divide(own, seed) for own in by_speaker(split.pool).values()]
        enrolment, tests = ([u for part in parts for u in part[side]] for side in (0, 1))
        split = replace(split, pool=(), enrolment=enrolment, tests=tests)
    if not split.trials:
        split = replace(split, trials=_trials(split, seed))
        notes.append(f"The trial list was made from seed {seed}.")
    if split.emotional and not split.folds:
        actors = shuffled(by_speaker(split.emotional), seed)
        split = replace(split, folds={actor: str(n % _FOLDS) for n, actor in enumerate(actors)})
    return split, notes


def thin(split: Split, limits: Limits, seed: int) -> Split:
    """Keep as much speech as the limits allow. Training speakers with more files come first."""

    def capped(groups: Iterable[list[Utterance]], count: int | None) -> list[Utterance]:
        return [utterance for group in groups for utterance in sample(group, count, seed)]

    tests = capped(by_speaker(split.tests).values(), limits.trials_per_speaker)
    kept = {utterance.id for utterance in tests}
    acted = grouped(split.emotional, lambda utterance: (utterance.speaker, utterance.emotion))
    teachers = {
        speaker: sample(own, limits.training_clips, seed)
        for speaker, own in by_speaker(split.training).items()
    }
    richest = sorted(shuffled(teachers, seed), key=lambda speaker: -len(teachers[speaker]))
    return replace(
        split,
        tests=tests,
        trials=[trial for trial in split.trials if trial.utterance in kept],
        emotional=capped(acted.values(), limits.clips_per_emotion),
        training=[u for speaker in richest[: limits.training_speakers] for u in teachers[speaker]],
    )


def _divide(own: Sequence[Utterance], seed: int) -> tuple[list[Utterance], list[Utterance]]:
    """Enrol from one folder, such as a chapter, and test on the others: rooms are easy to link."""
    own = sample(own, None, seed)
    count = min(_ENROLMENT, (len(own) + 1) // 3)
    session = [u for u in own if u.path.parent == own[0].path.parent]
    others = [u for u in own if u.path.parent != own[0].path.parent]
    if len(session) >= count and len(others) >= count > 0:
        return session[:count], others
    return own[:count], own[count:]


def _trials(split: Split, seed: int) -> list[Trial]:
    """Try each utterance against its own speaker, and against others of that speaker's sex."""
    sexes = {str(u.speaker): u.sex for u in split.enrolment}
    tests = by_speaker(split.tests)
    trials = []
    for speaker in sexes.keys() & tests.keys():
        others = [other for other in shuffled(tests, seed, speaker) if other != speaker]
        alike = [other for other in others if tests[other][0].sex == sexes[speaker]]
        if impostors := (alike or others)[:_MOST_IMPOSTORS]:
            for talker in (speaker, *impostors):
                trials += [Trial(speaker, u.id, talker == speaker) for u in tests[talker]]
    return sorted(trials)
