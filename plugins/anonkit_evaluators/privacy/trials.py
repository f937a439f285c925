"""Scoring a trial list with speaker embeddings."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from anonkit.evaluation import unit
from anonkit_evaluators.privacy.metrics import Scores

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from anonkit.evaluation import Array, Dataset


class TrialList:
    """A dataset's trials as arrays, grouped by the sex of the enrolled speaker."""

    def __init__(self, data: Dataset, counts: Mapping[str, Array]) -> None:
        sexes = {clip.speaker: clip.sex or "unknown" for clip in data.enrolment}
        position = {clip.id: index for index, clip in enumerate(data.tests)}
        self.speakers = sorted(sexes)
        number = {speaker: index for index, speaker in enumerate(self.speakers)}
        self.enrolled = np.array([number[clip.speaker] for clip in data.enrolment])
        self.test_speakers = np.array([clip.speaker for clip in data.tests])
        self.claimed = np.array([number[trial.speaker] for trial in data.trials])
        self.test = np.array([position[trial.utterance] for trial in data.trials])
        self.is_target = np.array([trial.is_target for trial in data.trials])
        self.sex = np.array([sexes[trial.speaker] for trial in data.trials])
        self.groups = [str(sex) for sex in np.unique(self.sex)]
        # A nontarget trial involves two speakers, and counts as often as that pair was drawn.
        claimed = np.stack([counts[speaker] for speaker in self.speakers], 1)[:, self.claimed]
        speaking = np.stack([counts[speaker] for speaker in self.test_speakers], 1)[:, self.test]
        self.weights = np.where(self.is_target, claimed, claimed * speaking)

    def score(self, enrolment: Array, tests: Array) -> Array:
        """Cosine between each trial's utterance and the plain mean of the speaker's enrolment."""
        models = np.stack(
            [enrolment[self.enrolled == n].mean(0) for n in range(len(self.speakers))]
        )
        return np.asarray((unit(models) @ unit(tests).T)[self.claimed, self.test])

    def by_sex(
        self, scores: Array, metric: Callable[[Scores], Array], *, resampled: bool = True
    ) -> dict[str, Array]:
        """Apply a metric to each sex's trials."""
        weights = self.weights if resampled else self.weights[:1]
        masks = {sex: self.sex == sex for sex in self.groups}
        return {
            sex: metric(Scores(scores[mask], self.is_target[mask], weights[:, mask]))
            for sex, mask in masks.items()
        }

    def average(
        self, scores: Array, metric: Callable[[Scores], Array], *, resampled: bool = True
    ) -> Array:
        """Average a metric over the sexes, as VoicePrivacy ranks systems."""
        return np.asarray(np.mean([*self.by_sex(scores, metric, resampled=resampled).values()], 0))

    def by_speaker(self, scores: Array) -> dict[str, float]:
        """Each enrolled speaker's own hit rate at 1% false alarms."""
        rates = {}
        for number, speaker in enumerate(self.speakers):
            rows = self.claimed == number
            if len(np.unique(self.is_target[rows])) == 2:
                rates[speaker] = float(Scores(scores[rows], self.is_target[rows]).hit_rate()[0])
        return rates

    def pooled(self, tests: Array, count: int, seed: int) -> Array:
        """Replace each test vector by its mean with `count` - 1 others of the same speaker."""
        rng = np.random.default_rng(seed)
        pooled = np.zeros_like(tests)
        for speaker in np.unique(self.test_speakers):
            rows = rng.permutation(np.flatnonzero(self.test_speakers == speaker))
            for shift in range(min(count, len(rows))):
                pooled[rows] += unit(tests[np.roll(rows, shift)])
        return pooled
