"""The `distinctiveness` evaluator: whether speakers still sound different from each other."""

from __future__ import annotations

from itertools import groupby, islice
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from anonkit import Options, load_model
from anonkit.evaluation import Evaluation, Evaluator, Figure, Measure, NotRun, unit
from anonkit_evaluators.judges import SpeakerJudge
from anonkit_evaluators.options import EMBEDDERS

if TYPE_CHECKING:
    from anonkit.evaluation import Array, Study

GAIN = Measure(
    key="distinctiveness",
    label="Voice distinctiveness gain, dB",
    better="higher",
    decimals=2,
    table="More utility",
)


def similarity_matrix(embeddings: Array, labels: Array) -> Array:
    """The sigmoid of the mean calibrated log-likelihood ratio between each two speakers."""
    from scipy.optimize import isotonic_regression
    from scipy.special import expit, logit

    first, second = np.triu_indices(len(labels), 1)
    same = labels[first] == labels[second]
    order = np.argsort((unit(embeddings) @ unit(embeddings).T)[first, second], kind="stable")
    # Laplace's rule: a target and a nontarget at each end keep every ratio finite.
    posterior = isotonic_regression(np.r_[1, 0, same[order], 1, 0]).x[2:-2]
    ratios = np.zeros((len(labels), len(labels)))
    ratios[first[order], second[order]] = logit(posterior) - logit(same.mean())
    member = np.eye(labels.max() + 1)[labels]
    pairs = member.T @ (1 - np.eye(len(labels))) @ member
    return np.asarray(expit(member.T @ (ratios + ratios.T) @ member / pairs))


def diagonal_dominance(matrix: Array, counts: Array) -> Array:
    """|mean of the diagonal - mean of the rest|, for each row of speaker counts."""
    others = 1 - np.eye(len(matrix))
    rest = ((counts @ (matrix * others)) * counts).sum(1) / ((counts @ others) * counts).sum(
        1
    ).clip(1)
    return np.asarray(abs(counts @ matrix.diagonal() / counts.sum(1) - rest).clip(1e-6))


class DistinctivenessOptions(Options):
    model: str = Field("builtin", description=f"The speaker model: {EMBEDDERS}.")
    utterances: int = Field(3, ge=2, description="Trial utterances of each speaker.")


class Distinctiveness(Evaluator[DistinctivenessOptions]):
    """Gain of voice distinctiveness, with one pseudo-voice for each speaker."""

    name = "distinctiveness"
    options_class = DistinctivenessOptions
    headlines = (GAIN,)

    def __init__(self, options: DistinctivenessOptions, device: str = "cpu") -> None:
        super().__init__(options, device)
        self._model = SpeakerJudge(load_model("embedder", options.model, device))
        self.judges, self.warnings = [self._model.judge], self._model.embedder.warnings

    def evaluate(self, study: Study) -> Evaluation:
        ordered = sorted(study.data.tests, key=lambda clip: clip.speaker)
        groups = [
            list(islice(group, self.options.utterances))
            for _, group in groupby(ordered, lambda clip: clip.speaker)
        ]
        clips = [clip for group in groups if len(group) > 1 for clip in group]
        speakers, labels = np.unique([clip.speaker for clip in clips], return_inverse=True)
        if len(speakers) < 2:
            raise NotRun("needs two speakers with two trial utterances each")
        drawn = study.resample(clips)
        counts = np.stack([drawn[speaker] for speaker in speakers], 1)
        dominance = []
        for version in (clips, study.anonymized(clips, "speaker")):
            embeddings = self._model.embeddings(study, version)
            dominance.append(diagonal_dominance(similarity_matrix(embeddings, labels), counts))
        return Evaluation(figures=(Figure.of(GAIN, 10 * np.log10(dominance[1] / dominance[0])),))
