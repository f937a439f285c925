"""The bootstrap over speakers. Utterances of one speaker are not independent; speakers are."""

from collections.abc import Mapping, Sequence

import numpy as np

from anonkit.bench.design import grouped
from anonkit.bench.results import Estimate
from anonkit.evaluation import Array, Clip, Figure


def speaker_counts(clips: Sequence[Clip], resamples: int, seed: int) -> dict[str, Array]:
    """Draw speakers with replacement, within each sex. Draw 0 holds every speaker once.

    A resample has one speaker fewer than its group, or intervals would be too narrow in small ones.
    """
    sexes = {clip.speaker: clip.sex for clip in clips}
    groups = grouped(sorted(sexes), sexes.__getitem__).values()
    # A lone speaker would be in every draw, and add no uncertainty.
    strata = list(groups) if all(len(group) > 1 for group in groups) else [sorted(sexes)]
    rng = np.random.default_rng(seed)
    counts: dict[str, Array] = {}
    for speakers in strata:
        size = len(speakers)
        draws = rng.multinomial(max(1, size - 1), np.full(size, 1 / size), resamples)
        counts |= zip(speakers, np.vstack([np.ones(size), draws]).astype(np.int16).T, strict=True)
    return counts


def interval(draws: Array) -> tuple[float, float]:
    """The middle 95% of the resamples, widened if need be to hold the estimate, draw 0."""
    low, high = np.percentile(draws[1:] if len(draws) > 1 else draws, [2.5, 97.5])
    return float(min(low, draws[0])), float(max(high, draws[0]))


def estimate(figure: Figure, others: Mapping[str, Figure]) -> Estimate:
    """Summarize a figure, and compare it draw by draw with the same figure of other systems."""
    draws = np.array(figure.draws)
    low, high = interval(draws)
    differences = {name: interval(draws - other.draws) for name, other in others.items()}
    return Estimate(
        measure=figure.measure,
        value=round(figure.draws[0], 6),
        low=round(low, 6),
        high=round(high, 6),
        detail=figure.detail,
        within_noise_of=tuple(name for name, (a, b) in differences.items() if a <= 0 <= b),
    )
