"""The masked prosody model's encoder.

It is built here because its package demands NumPy 1 and another pyworld, and reads its config with
a YAML loader that can run code. The layers' names are those in its weights file.
"""

import numpy as np
import soxr
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit import Samples
from anonkit_diffanon.recipe import ProsodyConfig
from anonkit_models.world import load_pyworld
from anonkit_neural import spectra

_RATE = 22050
_HOP = 256
_WINDOW = 1024
_CHUNK = 6 * _RATE
_POSITIONS = 5000


class Layer(nn.Module):
    def __init__(self, config: ProsodyConfig) -> None:
        super().__init__()
        width = config.filter_size
        self.self_attn = nn.MultiheadAttention(width, config.n_heads, batch_first=True)
        self.conv1 = nn.Conv1d(width, width, config.kernel_size, padding="same")
        self.conv2 = nn.Conv1d(width, width, 1)
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm1(x + self.self_attn(x, x, x, need_weights=False)[0])
        result: Tensor = self.norm2(x + self.conv2(F.relu(self.conv1(x.mT))).mT)
        return result


class ProsodyEncoder(nn.Module):
    """The model up to and including the layer with the index `layer`."""

    def __init__(self, config: ProsodyConfig, layer: int) -> None:
        super().__init__()
        self.config = config
        self.world = load_pyworld()
        self.pitch_embedding, self.energy_embedding, self.vad_embedding = (
            nn.Embedding(bins + 2, config.filter_size) for bins in (config.bins, config.bins, 2)
        )
        self.positional_encoding = nn.Module()
        self.positional_encoding.register_buffer(
            "pe", torch.zeros(1, _POSITIONS, config.filter_size)
        )
        self.transformer = nn.ModuleDict(
            {"layers": nn.Sequential(*(Layer(config) for _ in range(layer + 1)))}
        )

    def forward(self, samples: Tensor) -> Tensor:
        """(1, steps, width) of (1, samples), one for each step of the codec."""
        audio = soxr.resample(samples[0].cpu().numpy(), spectra.RATE, _RATE)
        audio /= max(np.abs(audio).max(), 1e-9)
        chunks = np.split(audio, range(_CHUNK, len(audio), _CHUNK))
        frames = torch.cat([self._encode(chunk) for chunk in chunks], 1)
        return F.interpolate(frames.mT, samples.shape[1] // spectra.STRIDE, mode="linear").mT

    def _encode(self, chunk: Samples) -> Tensor:
        positions = self.positional_encoding.get_buffer("pe")
        pitch, energy, voiced = (track.to(positions.device) for track in self._measure(chunk))
        x = self.pitch_embedding(pitch) + self.energy_embedding(energy) + self.vad_embedding(voiced)
        encoded: Tensor = self.transformer["layers"](x + positions[:, : len(x)])
        return encoded

    def _measure(self, chunk: Samples) -> tuple[Tensor, Tensor, Tensor]:
        """Each frame's bin of pitch, of energy and of voicing."""
        config, count = self.config, 1 + len(chunk) // _HOP
        # WORLD needs a window's worth of samples, which a clip's last chunk may lack.
        heard = np.pad(chunk, (0, max(0, _WINDOW - len(chunk)))).astype(np.float64)
        rough, times = self.world.dio(heard, _RATE, frame_period=_HOP / _RATE * 1000)
        f0 = self.world.stonemask(heard, rough, times, _RATE)[:count]
        voiced, frames = f0 > 0, np.arange(len(f0))
        if voiced.any():
            f0 = np.interp(frames, frames[voiced], f0[voiced])
        windows = spectra.frame(F.pad(torch.from_numpy(chunk), (0, 1)), _WINDOW, _HOP)
        energy = windows[: len(f0)].square().mean(-1).sqrt()

        def binned(track: Tensor, low: float, high: float) -> Tensor:
            # The model was trained without `low` subtracted.
            edges = torch.linspace(0, 1, config.bins)
            return torch.bucketize(track.float().clamp(low, high) / (high - low), edges)

        return (
            binned(torch.from_numpy(f0), config.pitch_min, config.pitch_max),
            binned(energy, config.energy_min, config.energy_max),
            torch.from_numpy(voiced).long(),
        )
