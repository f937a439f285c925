"""The `pitch` evaluator: how much of the F0 contour survives."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from anonkit.evaluation import Evaluation, Evaluator, Figure, Judge, Measure, resampled_ratio
from anonkit_evaluators.options import SubsetOptions
from anonkit_models.runtime import batch_of_one, single_thread

if TYPE_CHECKING:
    from anonkit import Samples
    from anonkit.evaluation import Array, Study

VOICED = Measure(key="pitch.voiced", label="Pitch corr.", better="higher", decimals=2)
VPC2022 = Measure(
    key="pitch.2022",
    label="Pitch corr., 2022 definition",
    better="higher",
    decimals=2,
    table="More utility",
)
_LEAST_VOICED_FRAMES = 10


@single_thread()
def pitch_track(samples: Samples) -> Array:
    """F0 in Hz every 10 ms; zero where unvoiced or outside 75 to 500."""
    from anonkit_neural.pitch import track_pitch

    f0, voiced = (part[0].numpy() for part in track_pitch(batch_of_one(samples, "cpu")))
    return _in_range(f0 * voiced)


def voiced_correlation(original: Array, anonymized: Array) -> float:
    """Correlation of log pitch over the frames that are voiced in both."""
    anonymized = anonymized[np.linspace(0, len(anonymized) - 1, len(original)).round().astype(int)]
    both = (original > 0) & (anonymized > 0)
    if both.sum() < _LEAST_VOICED_FRAMES:
        return 0.0
    return _pearson(np.log(original[both]), np.log(anonymized[both]))


def correlation_2022(original: Array, anonymized: Array) -> float:
    """VoicePrivacy 2022's figure: at the best lag, with the unvoiced zeros left in."""
    length = max(len(original), len(anonymized))
    first, second = (
        _in_range(np.interp(np.linspace(0, len(track) - 1, length), np.arange(len(track)), track))
        for track in (original, anonymized)
    )
    lag = int(np.correlate(first, second, "full").argmax()) - (length - 1)
    return _pearson(first, np.roll(second, lag))


def _in_range(f0: Array) -> Array:
    return np.where((f0 >= 75) & (f0 <= 500), f0, 0)


def _pearson(first: Array, second: Array) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0


class Pitch(Evaluator[SubsetOptions]):
    """Correlation between the original and the anonymized pitch."""

    name = "pitch"
    options_class = SubsetOptions
    headlines = (VOICED,)

    def __init__(self, options: SubsetOptions, device: str = "cpu") -> None:
        super().__init__(options, device)
        self.judges = [
            Judge(name="autocorrelation pitch", version="1", encoder="anonkit_neural.pitch")
        ]

    def evaluate(self, study: Study) -> Evaluation:
        clips = self.options.clips(study)
        before = study.measure(self.judges[0], pitch_track, clips)
        after = study.measure(self.judges[0], pitch_track, study.anonymized(clips))
        figures = []
        for measure, correlation in ((VOICED, voiced_correlation), (VPC2022, correlation_2022)):
            values = np.array([*map(correlation, before, after)])
            figures.append(Figure.of(measure, resampled_ratio(study, clips, values)))
        return Evaluation(figures=tuple(figures))
