"""A linear emotion classifier on wav2vec2's first layers, fitted to labelled speech."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
import transformers
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from anonkit.evaluation import Judge, NotRun
from anonkit_evaluators.judges import with_precision
from anonkit_models.pretrained import PretrainedWav2Vec2
from anonkit_models.runtime import pieces, single_thread

if TYPE_CHECKING:
    from anonkit import Samples
    from anonkit.evaluation import Array, EmotionCorpus, Study

_LAYERS = 5


def cross_predict(training: Array, anonymized: Array, labels: Array, folds: Array) -> Array:
    """Label each fold's anonymized speech with a probe that was not fitted to its speakers."""
    predicted = np.empty_like(labels)
    for fold in np.unique(folds):
        held = folds == fold
        if len(np.unique(labels[~held])) < 2:
            raise NotRun("the probe needs two emotions from speakers outside each fold")
        probe = make_pipeline(
            StandardScaler(), LogisticRegression(C=0.01, class_weight="balanced", max_iter=1000)
        )
        predicted[held] = probe.fit(training[~held], labels[~held]).predict(anonymized[held])
    return predicted


class Probe:
    def __init__(self, source: str, device: str, bfloat16: bool = False) -> None:
        model_class = transformers.Wav2Vec2Model
        self._network = PretrainedWav2Vec2(source, device, model_class, num_hidden_layers=_LAYERS)
        files = self._network.files
        judge = Judge(name=f"probe on {files.name}", version=files.version, encoder=files.name)
        self.judge, self._extract = with_precision(judge, self._features, bfloat16)

    def classify(self, study: Study, corpus: EmotionCorpus) -> list[Array]:
        clips = corpus.clips
        original, anonymized = (
            np.stack(study.measure(self.judge, self._extract, version))
            for version in (clips, study.anonymized(clips))
        )
        labels = np.array([clip.emotion for clip in clips])
        folds = np.array([corpus.folds[clip.speaker] for clip in clips])
        return [cross_predict(each, anonymized, labels, folds) for each in (original, anonymized)]

    @single_thread()
    def _features(self, samples: Samples) -> Array:
        inputs = map(self._network.inputs, pieces(samples))
        outputs = [self._network.model(part, output_hidden_states=True) for part in inputs]
        frames = torch.cat(
            [torch.cat(output.hidden_states[1:]).float().mean(0) for output in outputs]
        )
        return torch.cat([frames.mean(0), frames.std(0)]).cpu().numpy()
