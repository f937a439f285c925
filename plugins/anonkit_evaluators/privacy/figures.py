"""From attackers' embeddings to figures: the lowest EER of each attack, and of them all."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from anonkit.evaluation import Evaluation, Failed, Figure, Gap, Measure, NotRun, Series
from anonkit_evaluators.privacy.metrics import Scores
from anonkit_evaluators.privacy.options import (
    FINE_TUNED,
    LOWEST_EER,
    POOLED_EER,
    VOICEPRIVACY_ATTACKER,
)
from anonkit_evaluators.privacy.trials import TrialList

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from anonkit.evaluation import Array, Study
    from anonkit_evaluators.privacy.attacks import Attack

_POOLED = (2, 3, 5, 10)
_BY_ATTACK = "EER % by attack"
_COLLAPSE_POINTS = 5
"""Fine-tuning has failed if it raises the EER significantly, and by more than this."""
_LEAST_LINKABILITY_TARGETS = 100
"""Ten histogram bins. With fewer, the integral misses so much that perfect linking scores low."""


@dataclass(frozen=True)
class _Result:
    kind: str
    name: str
    enrolment: Array
    tests: Array
    scores: Array
    by_sex: dict[str, Array]

    @property
    def title(self) -> str:
        return f"{self.kind}: {self.name}"

    @property
    def eer(self) -> Array:
        return np.asarray(np.mean([*self.by_sex.values()], 0))


def summarize(
    study: Study, attacks: Sequence[Attack], training_error: NotRun | None = None
) -> Evaluation:
    data = study.data
    trials = TrialList(data, study.resample([*data.enrolment, *data.tests]))
    # Reversed, so that an informed attack is named when the ignorant one does no better.
    results = [result for attack in attacks[::-1] for result in _score(trials, attack)]
    if not results:
        raise NotRun("; ".join(f"{attack.kind}: {attack.reason}" for attack in attacks))
    results, fine_tuned = _check_fine_tuning(results, training_error)
    best = _strongest(results)
    pooled = _pooled(trials, results, best, study.seed)
    caveat = ", as fine-tuning failed" if isinstance(fine_tuned, Gap) and fine_tuned.failed else ""
    cells: list[Figure | Gap] = [Figure.of(LOWEST_EER, best.eer, best.title + caveat)]
    if most := pooled.get(_POOLED[-1]):
        cells.append(Figure(measure=POOLED_EER, draws=most.draws, detail=most.detail + caveat))
    else:
        reason = f"needs more than {_POOLED[-1]} trial utterances of most speakers"
        cells.append(Gap(measure=POOLED_EER, reason=reason))
    for attack in attacks:
        measure = _eer(attack.kind, attack.kind, _BY_ATTACK)
        if of_kind := [result for result in results if result.kind == attack.kind]:
            cells += _attack_figures(measure, of_kind)
        else:
            cells.append(Gap(measure=measure, reason=attack.reason))
    cells += [fine_tuned, *_exposure(trials, best), *pooled.values()]
    seconds = float(np.mean([clip.seconds for clip in data.tests]))
    curve = Series(
        title="EER against the amount of trial speech",
        x_label="Seconds of speech in a trial",
        y_label=LOWEST_EER.label,
        label="",
        x=tuple(count * seconds for count in pooled),
        y=tuple(figure.draws[0] for figure in pooled.values()),
    )
    return Evaluation(
        figures=tuple(cell for cell in cells if isinstance(cell, Figure)),
        gaps=tuple(cell for cell in cells if isinstance(cell, Gap)),
        series=(curve, *_distributions(trials, best)),
        notes=(_most_exposed(trials, best),),
    )


def _check_fine_tuning(
    results: list[_Result], error: NotRun | None
) -> tuple[list[_Result], Figure | Gap]:
    """Return the results to report, and the fine-tuned attacker's cell.

    A network that training has damaged scores near 50, which would read as perfect privacy.
    """
    measure = _eer(FINE_TUNED, FINE_TUNED, _BY_ATTACK)
    tuned = [result for result in results if f", {FINE_TUNED}" in result.name]
    if not tuned:
        return results, Gap.of(
            measure, error or NotRun("needs the semi-informed or the one-voice attack")
        )
    after = _strongest([result for result in tuned if result.name.endswith(", centred")])
    start = after.name.replace(f", {FINE_TUNED}", "")
    if untuned := [result for result in results if result.name == start]:
        before = _strongest(untuned).eer
        rise = after.eer - before
        if rise[0] > _COLLAPSE_POINTS and np.percentile(rise, 2.5) > 0:
            error = Failed(f"fine-tuning made the attacker worse, by {rise[0]:.1f} points")
            worse = {result.title for result in tuned if result.eer[0] > before[0]}
            return [r for r in results if r.title not in worse], Gap.of(measure, error)
    best = _strongest(tuned)
    return results, Figure.of(measure, best.eer, best.title)


def _strongest(results: Sequence[_Result]) -> _Result:
    """The attacker with the lowest EER, by one rule for the headline and for each attack.

    With few speakers, attackers often tie. The one with the widest interval then stands for them.
    """

    def rank(result: _Result) -> tuple[float, float]:
        low, high = np.percentile(result.eer[1:] if len(result.eer) > 1 else 0, [2.5, 97.5])
        return round(float(result.eer[0]), 9), round(float(low - high), 9)

    return min(results, key=rank)


def _eer(key: str, label: str, table: str) -> Measure:
    return Measure(key=f"eer.{key}", label=label, better="higher", table=table)


def _score(trials: TrialList, attack: Attack) -> Iterator[_Result]:
    for attacker in attack.attackers:
        enrolment, tests = np.split(attacker.embeddings, [len(trials.enrolled)])
        scores = trials.score(enrolment, tests)
        by_sex = trials.by_sex(scores, Scores.eer)
        yield _Result(attack.kind, attacker.name, enrolment, tests, scores, by_sex)


def _attack_figures(measure: Measure, results: Sequence[_Result]) -> Iterator[Figure]:
    best = _strongest(results)
    kind = best.kind
    yield Figure.of(measure, best.eer, best.name)
    for sex, draws in best.by_sex.items():
        yield Figure.of(_eer(f"{kind}.{sex}", f"{kind}, {sex}", "EER % by sex"), draws, best.name)
    for result in results:
        each = _eer(f"{kind}.by.{result.name}", result.name, f"EER % of each {kind} attacker")
        yield Figure.of(each, result.eer)
        if (kind, result.name) == ("semi-informed", VOICEPRIVACY_ATTACKER):
            for sex, draws in result.by_sex.items():
                ranked = _eer(f"voiceprivacy.{sex}", f"VoicePrivacy, {sex}", "EER % by sex")
                yield Figure.of(ranked, draws, result.name)


def _exposure(trials: TrialList, best: _Result) -> Iterator[Figure | Gap]:
    def measure(key: str, label: str, better: Literal["higher", "lower"], decimals: int) -> Measure:
        table = "What the best attacker learns"
        return Measure(key=key, label=label, better=better, decimals=decimals, table=table)

    hits = measure("hit_rate", "Hits % at 1% false alarms", "lower", 1)
    yield Figure.of(hits, trials.average(best.scores, Scores.hit_rate))
    cllr = measure("min_cllr", "min Cllr", "higher", 3)
    yield Figure.of(cllr, trials.average(best.scores, Scores.min_cllr))
    linkability = measure("linkability", "Linkability", "lower", 3)
    targets = min(trials.is_target[trials.sex == sex].sum() for sex in trials.groups)
    if targets < _LEAST_LINKABILITY_TARGETS:
        reason = f"needs {_LEAST_LINKABILITY_TARGETS} target trials of each sex"
        yield Gap(measure=linkability, reason=reason)
    else:
        yield Figure.of(linkability, trials.average(best.scores, Scores.linkability))


def _pooled(
    trials: TrialList, results: Sequence[_Result], best: _Result, seed: int
) -> dict[int, Figure]:
    """The lowest EER when each trial holds several utterances of its speaker."""
    available = np.median(np.unique(trials.test_speakers, return_counts=True)[1])

    def figure(count: int, draws: Array, result: _Result) -> Figure:
        table = "Lowest EER % by utterances in a trial"
        return Figure.of(_eer(f"pooled.{count}", str(count), table), draws, result.title)

    figures = {1: figure(1, best.eer, best)}
    for count in (count for count in _POOLED if count < available):
        scores = [trials.score(r.enrolment, trials.pooled(r.tests, count, seed)) for r in results]
        lowest = int(np.argmin([trials.average(s, Scores.eer, resampled=False) for s in scores]))
        figures[count] = figure(count, trials.average(scores[lowest], Scores.eer), results[lowest])
    return figures


def _distributions(trials: TrialList, best: _Result) -> Iterator[Series]:
    centres, *shares = Scores(best.scores, trials.is_target).histograms(25)
    for label, share in zip(("same speaker", "other speaker"), shares, strict=True):
        yield Series(
            title="Scores of the best attacker",
            x_label="Cosine score",
            y_label="Share of trials",
            label=label,
            x=centres.tolist(),
            y=share[0].tolist(),
        )


def _most_exposed(trials: TrialList, best: _Result) -> str:
    ranked = sorted(trials.by_speaker(best.scores).items(), key=lambda item: -item[1])
    named = ", ".join(f"{speaker} ({rate:.0f}%)" for speaker, rate in ranked[:5])
    half = sum(rate >= 50 for _, rate in ranked)
    return (
        f"At 1% false alarms, {half} of {len(ranked)} speakers are recognized in half of their "
        f"trials or more. Most exposed: {named}."
    )
