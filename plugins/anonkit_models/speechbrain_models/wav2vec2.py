"""SpeechBrain's fine-tuned wav2vec2 models: an encoder, and the head that follows it."""

from typing import Any

import torch
import transformers
from speechbrain.dataio.encoder import CategoricalEncoder
from speechbrain.lobes.models.VanillaNN import VanillaNN
from speechbrain.nnet.linear import Linear
from torch import nn
from torch.nn import functional

from anonkit import Samples
from anonkit.utils.files import read_text
from anonkit.utils.hub import find_folder
from anonkit.utils.options import parse_yaml
from anonkit_models.pretrained import WAV2VEC2_SETTINGS
from anonkit_models.runtime import batch_of_one
from anonkit_models.sources import REVISIONS
from anonkit_models.speechbrain_models.checkpoints import load_frozen, read_tensors


class FineTunedWav2Vec2:
    """SpeechBrain's own wrapper would contact the hub on every load, for weights it overwrites."""

    def __init__(self, source: str, head: str, labels: str, device: str) -> None:
        needed = ["hyperparams.yaml", labels, head, "wav2vec2.ckpt"]
        self.files, self._device = find_folder(source, needed, REVISIONS), device
        folder = self.files.path
        self.settings: Any = parse_yaml(read_text(folder / needed[0]), source, as_strings=True)
        base = find_folder(self.settings["wav2vec2_hub"], WAV2VEC2_SETTINGS, REVISIONS).path
        self.config: Any = transformers.Wav2Vec2Config.from_pretrained(base)
        self._input_norm = transformers.Wav2Vec2FeatureExtractor.from_pretrained(base).do_normalize
        self._output_norm = self.settings["wav2vec2"].get("output_norm", "").lower() == "true"
        self._encoder = nn.ModuleDict({"model": transformers.Wav2Vec2Model(self.config)})
        load_frozen(self._encoder, read_tensors(folder / "wav2vec2.ckpt"), device)
        self._head_tensors = read_tensors(folder / head)
        table = CategoricalEncoder()
        table.load(folder / labels)
        self.labels: dict[int, Any] = table.ind2lab

    def encode(self, samples: Samples) -> torch.Tensor:
        """Return (1, frames, width)."""
        x = batch_of_one(samples, self._device)
        x = functional.layer_norm(x, x.shape[1:]) if self._input_norm else x
        x = self._encoder["model"](x).last_hidden_state
        return functional.layer_norm(x, x.shape[1:]) if self._output_norm else x

    def ctc_head(self) -> nn.Module:
        letters, neurons = self._head_tensors["1.w.weight"].shape
        blocks = sum(name.endswith("weight") for name in self._head_tensors) - 1
        shape = [None, None, self.config.hidden_size]
        hidden = VanillaNN(shape, dnn_blocks=blocks, dnn_neurons=neurons)
        return self._head(hidden, Linear(letters, input_size=neurons))

    def classifier_head(self) -> nn.Module:
        biased = "0.w.bias" in self._head_tensors
        return self._head(Linear(len(self.labels), input_size=self.config.hidden_size, bias=biased))

    def _head(self, *layers: nn.Module) -> nn.Module:
        load_frozen(head := nn.Sequential(*layers), self._head_tensors, self._device)
        return head
