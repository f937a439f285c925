"""SpeechBrain's wav2vec2 emotion classifier."""

import numpy as np
import torch

from anonkit import Samples
from anonkit.evaluation import Array, EmotionCorpus, Judge, NotRun, Study
from anonkit_models.runtime import loading, pieces, single_thread
from anonkit_models.speechbrain_models.wav2vec2 import FineTunedWav2Vec2


class SpeechBrainClassifier:
    def __init__(self, source: str, device: str) -> None:
        with loading(source, "SpeechBrain's wav2vec2 emotion classifier"):
            self._network = FineTunedWav2Vec2(source, "model.ckpt", "label_encoder.txt", device)
            self._head = self._network.classifier_head()
        files = self._network.files
        self.judge = Judge(name=files.name, version=files.version, encoder=files.name)

    def classify(self, study: Study, corpus: EmotionCorpus) -> list[Array]:
        clips = corpus.clips
        if unknown := {str(clip.emotion) for clip in clips} - {*self._network.labels.values()}:
            raise NotRun(f"{self.judge.name} does not know the emotion '{min(unknown)}'")
        return [np.stack(study.measure(self.judge, self._label, study.anonymized(clips)))]

    @single_thread()
    def _label(self, samples: Samples) -> Array:
        frames = torch.cat([self._network.encode(part) for part in pieces(samples)], 1)
        return np.array(self._network.labels[int(self._head(frames.mean(1)).argmax())])
