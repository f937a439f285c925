"""ECAPA-TDNN with its filterbank."""

import torch
from speechbrain.lobes.features import Fbank
from speechbrain.lobes.models.ECAPA_TDNN import ECAPA_TDNN
from torch import nn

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
