"""SpeechBrain's wav2vec2 recognizer and emotion classifier."""

from typing import Any

import numpy as np
import torch
import yaml
from huggingface_hub.constants import HF_HUB_CACHE
from speechbrain.dataio.encoder import CategoricalEncoder
from speechbrain.integrations.huggingface.wav2vec2 import Wav2Vec2
from speechbrain.lobes.models.VanillaNN import VanillaNN
from speechbrain.nnet.linear import Linear
from torch import nn

from anonkit import Samples
from anonkit.evaluation import Array, Judge, NotRun, Study
from anonkit.utils.files import read_text
from anonkit_evaluators.hub import find_folder
from anonkit_evaluators.runtime import batch_of_one, pieces
from anonkit_evaluators.speechbrain_models.checkpoints import fill, loading, read_tensors


class _OnWav2Vec2:
    """A fine-tuned encoder, with the tensors and the labels of the layers that follow it."""

    def __init__(self, source: str, head: str, labels: str, device: str) -> None:
        files = find_folder(source, ["hyperparams.yaml", "wav2vec2.ckpt", head, labels])
        # BaseLoader reads every tag as plain text.
        self.settings = yaml.load(read_text(files.path / "hyperparams.yaml"), yaml.BaseLoader)
        self.judge = Judge(name=files.name, version=files.version, encoder=files.name)
        self._device = device
        normalized = self.settings["wav2vec2"].get("output_norm", "").lower() == "true"
        self._encoder = Wav2Vec2(self.settings["wav2vec2_hub"], HF_HUB_CACHE, normalized)
        fill(self._encoder, read_tensors(files.path / "wav2vec2.ckpt"), device)
        self.width: int = self._encoder.config.hidden_size
        self.tensors = read_tensors(files.path / head)
        table = CategoricalEncoder()
        table.load(files.path / labels)
        self.labels: dict[int, Any] = table.ind2lab

    def encode(self, samples: Samples) -> torch.Tensor:
        frames: torch.Tensor = self._encoder(batch_of_one(samples, self._device))
        return frames


class CtcRecognizer:
    longest = 60.0

    def __init__(self, source: str, device: str) -> None:
        with loading(source, "wav2vec2 CTC recognizer"):
            self._base = base = _OnWav2Vec2(source, "asr.ckpt", "tokenizer.ckpt", device)
            letters, neurons = base.tensors["1.w.weight"].shape
            blocks = sum(name.endswith("weight") for name in base.tensors) - 1
            self._head = nn.Sequential(
                VanillaNN([None, None, base.width], dnn_blocks=blocks, dnn_neurons=neurons),
                Linear(letters, input_size=neurons),
            )
            fill(self._head, base.tensors, device)
            self._blank = int(base.settings.get("blank_index", 0))
        self.judge = base.judge

    def transcribe(self, samples: Samples) -> str:
        path = self._head(self._base.encode(samples))[0].argmax(-1).unique_consecutive().tolist()
        return "".join(self._base.labels.get(index, "") for index in path if index != self._blank)


class EmotionClassifier:
    def __init__(self, source: str, device: str) -> None:
        with loading(source, "wav2vec2 emotion classifier"):
            self._base = base = _OnWav2Vec2(source, "model.ckpt", "label_encoder.txt", device)
            biased = "0.w.bias" in base.tensors
            self._head = nn.Sequential(Linear(len(base.labels), input_size=base.width, bias=biased))
            fill(self._head, base.tensors, device)
        self.judge = base.judge

    def classify(self, study: Study) -> Array:
        clips = study.data.emotional
        if unknown := {str(clip.emotion) for clip in clips} - {*self._base.labels.values()}:
            raise NotRun(f"{self.judge.name} does not know the emotion '{min(unknown)}'")
        return np.stack(study.measure(self.judge, self._label, study.anonymized(clips)))

    def _label(self, samples: Samples) -> Array:
        frames = torch.cat([self._base.encode(part) for part in pieces(samples)], 1)
        return np.array(self._base.labels[int(self._head(frames.mean(1)).argmax())])
