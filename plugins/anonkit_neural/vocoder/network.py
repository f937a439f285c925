"""A source-filter vocoder: a network shapes a pulse train and noise, frame by frame.

It reads only generated frames and pitch. Nothing of the source's waveform reaches it.
"""

import math
from pathlib import Path

import torch
from torch import Tensor, nn

from anonkit_neural import spectra
from anonkit_neural.layers import Stack
from anonkit_neural.pitch import Pitch
from anonkit_neural.spectra import BANDS, BINS, HOP, RATE
from anonkit_neural.vocoder.recipe import VocoderRecipe
from anonkit_neural.weights import load_weights

KIND = "vocoder"
_BURSTS = 4
"""Noise gains per frame, which let a plosive be sharper than the analysis window."""


class Vocoder(nn.Module):
    def __init__(self, recipe: VocoderRecipe) -> None:
        super().__init__()
        self.stack = Stack(2 * BANDS + 2, recipe.network, 3 * BINS + _BURSTS + 1)
        with torch.no_grad():
            self.stack.leave.weight *= 0.1

    def forward(self, mel: Tensor, pitch: Pitch, noise: Tensor) -> Tensor:
        """Return a waveform shaped like `noise`, which is white with unit variance."""
        template = spectra.harmonic_template(*pitch)
        controls = self.stack(torch.cat([spectra.standardize(mel), template, pitch.channels()], -1))
        harmonic, breath, phase, bursts, breathiness = controls.split([BINS] * 3 + [_BURSTS, 1], -1)
        envelope = spectra.log_gains(mel)
        voiced = pitch.voiced[..., None]
        harmonic = torch.exp((envelope + harmonic + 2 * voiced - 2).clamp(max=6))
        breath = torch.exp((envelope + breath - voiced).clamp(max=6))

        cycle = _cycle(pitch.hertz)
        with_each_pulse = _stretch(torch.tanh(breathiness[..., 0])) * torch.cos(cycle)
        gains = _stretch(2 * torch.sigmoid(bursts.flatten(1)), HOP // _BURSTS)
        noise = spectra.stft(noise * gains * (1 + with_each_pulse))
        pulses = spectra.stft(_pulses(cycle, _stretch(pitch.hertz)))
        turn = torch.complex(harmonic * torch.cos(2 * phase), harmonic * torch.sin(2 * phase))
        return spectra.istft(pulses * turn + noise * breath)


def load_vocoder(path: Path) -> Vocoder:
    return load_weights(path, KIND, VocoderRecipe, Vocoder)[1]


def _stretch(track: Tensor, factor: int = HOP) -> Tensor:
    """Interpolate linearly between values that stand `factor` samples apart."""
    following = torch.cat([track[:, 1:], track[:, -1:]], 1)
    ramp = torch.arange(factor, device=track.device) / factor
    return torch.lerp(track[..., None], following[..., None], ramp).flatten(1)


def _cycle(hertz: Tensor) -> Tensor:
    """Each sample's angle within its pitch period, with the pulse at zero."""
    turns = (_stretch(hertz).double() / RATE).cumsum(1)
    return 2 * math.pi * (turns - turns.round()).float()


def _pulses(cycle: Tensor, hertz: Tensor) -> Tensor:
    """Equal harmonics up to the Nyquist frequency, summed in closed form, with unit power."""
    room = RATE / 2 / hertz - 1
    count = room.floor()
    half = cycle.abs().clamp(min=1e-5) / 2
    whole = torch.sin((2 * count + 1) * half) / (2 * torch.sin(half)) - 0.5
    fading = (room - count) * torch.cos((count + 1) * cycle)
    return (whole + fading) * (2 / room).sqrt()
