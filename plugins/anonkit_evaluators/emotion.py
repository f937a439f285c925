"""The `emotion` evaluator: unweighted average recall."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np
from pydantic import Field

from anonkit import Options
from anonkit.evaluation import Evaluation, Evaluator, Figure, Measure, NotRun
from anonkit_models.sources import SPEECHBRAIN_EMOTION, WAV2VEC2
from anonkit_models.speechbrain_models import require_speechbrain

if TYPE_CHECKING:
    from anonkit.evaluation import Array, Judge, Study

UAR = Measure(key="uar", label="UAR %", better="higher")


class Classifier(Protocol):
    judge: Judge

    def classify(self, study: Study) -> Array:
        """Return a label for the anonymized version of each clip in `study.data.emotional`."""


class EmotionOptions(Options):
    judge: Literal["probe", "speechbrain"] = Field(
        "probe", description="The classifier: probe or speechbrain."
    )
    model: str | None = Field(None, description="A hub id or a folder, in place of the default.")


class Emotion(Evaluator[EmotionOptions]):
    """How often the acted emotion is still recognized, averaged over classes and speakers."""

    name = "emotion"
    options_class = EmotionOptions
    headlines = (UAR,)

    def __init__(self, options: EmotionOptions, device: str = "cpu") -> None:
        super().__init__(options, device)
        self._classifier = _load(options, device)
        self.judges = [self._classifier.judge]

    def evaluate(self, study: Study) -> Evaluation:
        clips = study.data.emotional
        if not clips:
            raise NotRun("the data has no emotion labels")
        speakers, rows = np.unique([clip.speaker for clip in clips], return_inverse=True)
        classes, truth = np.unique([str(clip.emotion) for clip in clips], return_inverse=True)
        correct, total = np.zeros((2, len(speakers), len(classes)))
        np.add.at(correct, (rows, truth), self._classifier.classify(study) == classes[truth])
        np.add.at(total, (rows, truth), 1)
        recall, present = 100 * correct / total.clip(1), total > 0
        drawn = study.resample(clips)
        counts = np.stack([drawn[speaker] for speaker in speakers], 1)
        figures = [Figure.of(UAR, counts @ (recall.sum(1) / present.sum(1)) / counts.sum(1))]
        for index, name in enumerate(classes):
            weights = counts * present[:, index]
            weights[~weights.any(1)] = weights[0]
            measure = Measure(
                key=f"recall.{name}", label=str(name), better="higher", table="Recall % by emotion"
            )
            figures.append(Figure.of(measure, weights @ recall[:, index] / weights.sum(1)))
        return Evaluation(figures=tuple(figures))


def _load(options: EmotionOptions, device: str) -> Classifier:
    if options.judge == "speechbrain":
        require_speechbrain()
        from anonkit_evaluators.emotion_speechbrain import SpeechBrainClassifier

        return SpeechBrainClassifier(options.model or SPEECHBRAIN_EMOTION, device)
    from anonkit_evaluators.emotion_probe import Probe

    return Probe(options.model or WAV2VEC2, device)
