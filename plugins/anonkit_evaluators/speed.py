"""The `speed` evaluator."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from anonkit import Options
from anonkit.evaluation import Evaluation, Evaluator, Figure, Measure, resampled_ratio

if TYPE_CHECKING:
    from anonkit.evaluation import Study

PROCESSOR = Measure(key="rtf", label="RTF", better="lower", decimals=3)
WALL = Measure(
    key="rtf.wall", label="RTF by the clock", better="lower", decimals=3, table="More utility"
)


class SpeedOptions(Options):
    utterances: int = Field(12, ge=1, description="How many trial utterances are timed.")


class Speed(Evaluator[SpeedOptions]):
    """Real-time factor: seconds of processor time for each second of speech."""

    name = "speed"
    options_class = SpeedOptions
    headlines = (PROCESSOR,)

    def evaluate(self, study: Study) -> Evaluation:
        tests, count = study.data.tests, self.options.utterances
        clips = tests[:: max(1, len(tests) // count)][:count]
        lengths = np.array([clip.seconds for clip in clips])
        return Evaluation(
            figures=tuple(
                Figure.of(measure, resampled_ratio(study, clips, seconds, lengths))
                for measure, seconds in zip((PROCESSOR, WALL), study.time(clips).T, strict=True)
            )
        )
