"""GE2E speaker vectors, in FreeVC's architecture. Only training needs them."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit_neural import spectra

WIDTH = 256
_BANDS = 40
_WINDOW = 400
_FRAMES = 160
_SHIFT = 77
"""Frames between stretches of `_FRAMES`, which makes 1.3 a second."""
_LEAST_FILLED = 0.75
_TRIM_WINDOW, _TRIM_HOP, _TRIM_POWER = 2048, 512, 10 ** (-20 / 10)


class SpeakerEncoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(_BANDS, WIDTH, 3, batch_first=True)
        self.linear = nn.Linear(WIDTH, WIDTH)

    def forward(self, samples: Tensor) -> Tensor:
        """A (1, WIDTH) unit vector of (1, samples)."""
        samples = trimmed(samples[0])
        beyond = len(samples) / spectra.HOP - _LEAST_FILLED * _FRAMES
        stretches = 1 + max(0, int(beyond // _SHIFT))
        powers = spectra.power(spectra.stft(F.pad(samples, (0, _FRAMES * spectra.HOP)), _WINDOW))
        mel = powers @ spectra.mel_filters(_WINDOW, _BANDS, samples.device)
        _, (states, _) = self.lstm(mel.unfold(0, _FRAMES, _SHIFT)[:stretches].mT.contiguous())
        return F.normalize(F.normalize(F.relu(self.linear(states[-1]))).mean(0, keepdim=True))


def trimmed(samples: Tensor) -> Tensor:
    """Without the quiet at either end."""
    powers = spectra.frame(samples, _TRIM_WINDOW, _TRIM_HOP).square().mean(-1)
    loud = torch.nonzero(powers >= _TRIM_POWER * powers.max())[:, 0] * _TRIM_HOP
    return samples[int(loud[0]) : int(loud[-1]) + _TRIM_HOP]
