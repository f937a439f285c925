"""Verification metrics, as VoicePrivacy defines them, under many weightings of the trials."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import isotonic_regression

if TYPE_CHECKING:
    from anonkit.evaluation import Array


class Scores:
    """Scored trials. Each metric returns one value for each row of `weights`."""

    def __init__(self, scores: Array, is_target: Array, weights: Array | None = None) -> None:
        weights = np.ones((1, len(scores))) if weights is None else weights
        order = np.argsort(scores, kind="stable")
        self.levels, starts = np.unique(scores[order], return_index=True)
        self.target_count = int(is_target.sum())
        self.targets, self.nontargets = (
            _shares(np.add.reduceat((weights * kind)[:, order], starts, axis=1))
            for kind in (is_target, ~is_target)
        )

    def eer(self) -> Array:
        """Equal error rate in percent: the mean of both errors where they first are closest."""
        misses, false_alarms = self._errors()
        closest = np.abs(misses - false_alarms).round(12).argmin(1)
        return np.asarray(50 * (misses + false_alarms)[np.arange(len(closest)), closest])

    def hit_rate(self, false_alarm_rate: float = 0.01) -> Array:
        """Percentage of targets accepted when at most that share of nontargets is."""
        misses, false_alarms = self._errors()
        first = (false_alarms <= false_alarm_rate + 1e-12).argmax(1)
        return np.asarray(100 * (1 - misses[np.arange(len(first)), first]).clip(0))

    def min_cllr(self) -> Array:
        """Log-likelihood-ratio cost in bits after the best monotonic calibration."""
        return np.array(
            [_min_cllr(*row) for row in zip(self.targets, self.nontargets, strict=True)]
        )

    def linkability(self) -> Array:
        """Global linkability from 0 to 1. Needs 20 target trials, for two histogram bins."""
        bins = min(self.target_count // 10, 100)
        targets, nontargets = self.histograms(bins)[1:]
        local = ((targets - nontargets) / np.maximum(targets + nontargets, 1e-300)).clip(0)
        return np.asarray(np.trapezoid(local * targets, axis=1))

    def histograms(self, bins: int) -> tuple[Array, Array, Array]:
        """Return bin centres, and the shares of targets and of nontargets in each bin."""
        edges = np.histogram_bin_edges(self.levels, bins)
        member = np.digitize(self.levels, edges[1:-1])[:, None] == np.arange(bins)
        return (edges[1:] + edges[:-1]) / 2, self.targets @ member, self.nontargets @ member

    def _errors(self) -> tuple[Array, Array]:
        return self.targets.cumsum(1), (1 - self.nontargets.cumsum(1)).clip(0)


def _shares(counts: Array) -> Array:
    """Normalize rows. A draw that misses a whole class falls back to the first row."""
    counts = np.where(counts.any(1, keepdims=True), counts, counts[:1]).astype(float)
    return np.asarray(counts / counts.sum(1, keepdims=True))


def _min_cllr(targets: Array, nontargets: Array) -> float:
    drawn = targets + nontargets > 0
    targets, nontargets = targets[drawn], nontargets[drawn]
    mass = targets + nontargets
    posterior = isotonic_regression(targets / mass, weights=mass).x
    bits = targets @ np.log2(posterior.clip(1e-300)) + nontargets @ np.log2(
        (1 - posterior).clip(1e-300)
    )
    return abs(float(bits)) / 2
