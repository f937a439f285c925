"""ECAPA-TDNN as a speaker model."""

import torch
from speechbrain.lobes.features import Fbank
from speechbrain.lobes.models.ECAPA_TDNN import ECAPA_TDNN
from torch import nn

from anonkit import Samples
from anonkit.evaluation import Array, Judge
from anonkit_evaluators.hub import find_folder
from anonkit_evaluators.runtime import batch_of_one
from anonkit_evaluators.speakers.model import SpeakerModel
from anonkit_evaluators.speechbrain_models.checkpoints import fill, loading, read_tensors

EMBEDDING = 192
_BANDS = 80


class Ecapa(nn.Module):
    """(batch, samples) to (batch, EMBEDDING), through log-mel bands with their mean removed."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.filterbank = Fbank(n_mels=_BANDS)
        self.network = ECAPA_TDNN(
            _BANDS, lin_neurons=EMBEDDING, channels=[*[channels] * 4, 3 * channels]
        )

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        frames = self.filterbank(samples)
        embeddings: torch.Tensor = self.network(frames - frames.mean(1, keepdim=True))
        return embeddings[:, 0]


class EcapaModel(SpeakerModel):
    def __init__(self, judge: Judge, tensors: dict[str, torch.Tensor], device: str) -> None:
        self.judge, self._device = judge, device
        self._ecapa = Ecapa(len(tensors["blocks.0.conv.conv.weight"])).to(device)
        fill(self._ecapa.network, tensors, device)

    def extract(self, samples: Samples) -> Array:
        return self._ecapa.forward(batch_of_one(samples, self._device))[0].cpu().numpy()


def load_ecapa(source: str, device: str) -> EcapaModel:
    files = find_folder(source, ["embedding_model.ckpt"])
    with loading(source, "ECAPA-TDNN"):
        tensors = read_tensors(files.path / "embedding_model.ckpt")
        return EcapaModel(Judge(name=files.name, version=files.version), tensors, device)
