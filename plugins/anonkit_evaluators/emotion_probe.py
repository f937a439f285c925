"""A linear emotion classifier on wav2vec2's first layers, fitted to original speech."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
import transformers
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from anonkit.evaluation import NotRun
from anonkit_evaluators.recognizers import Pretrained
from anonkit_evaluators.runtime import pieces

if TYPE_CHECKING:
    from anonkit import Samples
    from anonkit.evaluation import Array, Study

_LAYERS = 5


def cross_predict(original: Array, anonymized: Array, labels: Array, folds: Array) -> Array:
    """Label each fold's anonymized speech with a probe that never heard its speakers."""
    guesses = np.empty_like(labels)
    for fold in np.unique(folds):
        held = folds == fold
        if len(np.unique(labels[~held])) < 2:
            raise NotRun("the probe needs two emotions from speakers outside each fold")
        probe = make_pipeline(
            StandardScaler(), LogisticRegression(C=0.01, class_weight="balanced", max_iter=1000)
        )
        guesses[held] = probe.fit(original[~held], labels[~held]).predict(anonymized[held])
    return guesses


class Probe(Pretrained):
    def __init__(self, source: str, device: str) -> None:
        classes = transformers.Wav2Vec2Model, transformers.Wav2Vec2FeatureExtractor
        super().__init__(source, device, *classes, num_hidden_layers=_LAYERS)
        self.judge = self.judge.model_copy(update={"name": f"probe on {self.judge.name}"})

    def classify(self, study: Study) -> Array:
        clips = study.data.emotional
        original, anonymized = (
            np.stack(study.measure(self.judge, self._features, version))
            for version in (clips, study.anonymized(clips))
        )
        labels = np.array([clip.emotion for clip in clips])
        folds = np.array([study.data.folds[clip.speaker] for clip in clips])
        return cross_predict(original, anonymized, labels, folds)

    def _features(self, samples: Samples) -> Array:
        outputs = [
            self.model(self.inputs(part), output_hidden_states=True) for part in pieces(samples)
        ]
        frames = torch.cat([torch.cat(output.hidden_states[1:]).mean(0) for output in outputs])
        return torch.cat([frames.mean(0), frames.std(0)]).cpu().numpy()
