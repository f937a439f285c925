"""The `emotion` evaluator: unweighted average recall."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np
from pydantic import Field

from anonkit import Options
from anonkit.evaluation import Evaluation, Evaluator, Figure, Gap, Measure, NotRun
from anonkit_evaluators.options import BFLOAT16
from anonkit_models.sources import SPEECHBRAIN_EMOTION, WAV2VEC2
from anonkit_models.speechbrain_models import require_speechbrain

if TYPE_CHECKING:
    from collections.abc import Iterator

    from anonkit.evaluation import Array, EmotionCorpus, Judge, Study

UAR = Measure(key="uar", label="UAR %", better="higher")
_REFITTED = "Emotion with the probe refitted to the output"


class Classifier(Protocol):
    judge: Judge

    def classify(self, study: Study, corpus: EmotionCorpus) -> list[Array]:
        """Label the anonymized clips: as the judge is, and, if it can be, refitted to them."""


class EmotionOptions(Options):
    judge: Literal["probe", "speechbrain"] = Field(
        "probe", description="The classifier: probe or speechbrain."
    )
    model: str | None = Field(None, description="A hub id or a folder, in place of the default.")
    bfloat16: bool = Field(False, description=f"{BFLOAT16} Only for the probe.")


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
        corpora = study.data.emotion_corpora
        if not corpora:
            raise NotRun("the data has no emotion labels")
        figures: list[Figure] = []
        gaps = []
        for corpus in corpora:
            key = "" if corpus is corpora[0] else f".{corpus.name}"
            label = f", {corpus.name}" if len(corpora) > 1 else ""
            uar = Measure(key=UAR.key + key, label=UAR.label + label, better="higher")
            try:
                fixed, *refitted = self._classifier.classify(study, corpus)
            except NotRun as reason:
                if len(corpora) == 1:
                    raise
                gaps.append(Gap.of(uar, reason))
                continue
            overall, *by_class = _recalls(study, corpus, fixed)
            figures.append(Figure.of(uar, overall[1]))
            for predicted in refitted:
                measure = uar.model_copy(update={"key": f"uar_refitted{key}", "table": _REFITTED})
                figures.append(Figure.of(measure, next(_recalls(study, corpus, predicted))[1]))
            for name, draws in by_class:
                measure = Measure(
                    key=f"{uar.key}.recall.{name}" if key else f"recall.{name}",
                    label=name,
                    better="higher",
                    table=f"Recall % by emotion{label}",
                )
                figures.append(Figure.of(measure, draws))
        return Evaluation(figures=tuple(figures), gaps=tuple(gaps))


def _recalls(study: Study, corpus: EmotionCorpus, predicted: Array) -> Iterator[tuple[str, Array]]:
    """Yield the draws of the average recall, and then of each class's, with its name."""
    speakers, rows = np.unique([clip.speaker for clip in corpus.clips], return_inverse=True)
    classes, truth = np.unique([str(clip.emotion) for clip in corpus.clips], return_inverse=True)
    correct, total = np.zeros((2, len(speakers), len(classes)))
    np.add.at(correct, (rows, truth), predicted == classes[truth])
    np.add.at(total, (rows, truth), 1)
    recall, present = 100 * correct / total.clip(1), total > 0
    drawn = study.resample(corpus.clips)
    counts = np.stack([drawn[speaker] for speaker in speakers], 1)
    yield "", counts @ (recall.sum(1) / present.sum(1)) / counts.sum(1)
    for index, name in enumerate(classes):
        weights = counts * present[:, index]
        weights[~weights.any(1)] = weights[0]
        yield str(name), weights @ recall[:, index] / weights.sum(1)


def _load(options: EmotionOptions, device: str) -> Classifier:
    if options.judge == "speechbrain":
        require_speechbrain()
        from anonkit_evaluators.emotion_speechbrain import SpeechBrainClassifier

        return SpeechBrainClassifier(options.model or SPEECHBRAIN_EMOTION, device)
    from anonkit_evaluators.emotion_probe import Probe

    return Probe(options.model or WAV2VEC2, device, options.bfloat16)
