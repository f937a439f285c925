"""A source-filter vocoder: a network shapes a pulse train and noise, frame by frame.

It reads only generated frames and pitch. Nothing of the source's waveform reaches it.
"""

import math
from pathlib import Path

import torch
from torch import Tensor, nn

from anonkit_neural import spectra
from anonkit_neural.layers import ConvNeXtStack, scale_initial_weights
from anonkit_neural.pitch import F0Track
from anonkit_neural.spectra import BANDS, BINS, HOP, RATE
from anonkit_neural.vocoder.recipe import VocoderRecipe
from anonkit_neural.weights import read_weights

KIND = "vocoder"
_BURSTS = 4
"""Noise gains per frame, which let a plosive be sharper than the analysis window."""


class Vocoder(nn.Module):
    def __init__(self, recipe: VocoderRecipe) -> None:
        super().__init__()
        self.causal = recipe.causal
        outputs = 3 * BINS + _BURSTS + 1
        self.stack = ConvNeXtStack(2 * BANDS + 2, recipe.network, outputs, causal=recipe.causal)
        scale_initial_weights(self.stack.leave, 0.1)

    def controls(self, mel: Tensor, pitch: F0Track) -> Tensor:
        """Each frame's corrections to the filters of the pulses and of the noise."""
        template = spectra.harmonic_template(*pitch)
        inputs = torch.cat([spectra.standardize(mel), template, pitch.channels()], -1)
        controls: Tensor = self.stack(inputs)
        return controls

    def forward(self, mel: Tensor, pitch: F0Track, noise: Tensor) -> Tensor:
        """Return a waveform shaped like `noise`, which is white with unit variance."""
        return synthesize(self.controls(mel, pitch), mel, pitch, noise)


def synthesize(
    controls: Tensor, mel: Tensor, pitch: F0Track, noise: Tensor, phase: float = 0
) -> Tensor:
    """The waveform. `phase` is the share of a pitch period that has passed at its start."""
    harmonic, breath, angle, bursts, breathiness = torch.split(
        controls, [BINS] * 3 + [_BURSTS, 1], -1
    )
    envelope = spectra.log_gains(mel)
    voiced = pitch.voiced[..., None]
    harmonic = torch.exp((envelope + harmonic + 2 * voiced - 2).clamp(max=6))
    breath = torch.exp((envelope + breath - voiced).clamp(max=6))

    periods = phase + count_periods(pitch.f0)
    cycle = 2 * math.pi * (periods - periods.round()).float()
    with_each_pulse = _stretch(torch.tanh(breathiness[..., 0])) * torch.cos(cycle)
    gains = _stretch(2 * torch.sigmoid(bursts.flatten(1)), HOP // _BURSTS)
    noise = spectra.stft(noise * gains * (1 + with_each_pulse))
    pulses = spectra.stft(_pulses(cycle, _stretch(pitch.f0)))
    response = torch.complex(harmonic * torch.cos(2 * angle), harmonic * torch.sin(2 * angle))
    return spectra.istft(pulses * response + noise * breath)


def count_periods(f0: Tensor) -> Tensor:
    """How many pitch periods have passed at each sample."""
    return (_stretch(f0).double() / RATE).cumsum(1)


def load_vocoder(path: Path, device: torch.device | None = None) -> Vocoder:
    """With a `device`, it is for inference there."""
    weights = read_weights(path, KIND)
    return weights.load(lambda: Vocoder(weights.parse_recipe(VocoderRecipe)), device)


def _stretch(track: Tensor, factor: int = HOP) -> Tensor:
    """Interpolate linearly between values that stand `factor` samples apart."""
    following = torch.cat([track[:, 1:], track[:, -1:]], 1)
    ramp = torch.arange(factor, device=track.device) / factor
    return torch.lerp(track[..., None], following[..., None], ramp).flatten(1)


def _pulses(cycle: Tensor, f0: Tensor) -> Tensor:
    """Equal harmonics up to the Nyquist frequency, summed in closed form, with unit power."""
    harmonics = RATE / 2 / f0 - 1
    count = harmonics.floor()
    half = cycle.abs().clamp(min=1e-5) / 2
    whole = torch.sin((2 * count + 1) * half) / (2 * torch.sin(half)) - 0.5
    fading = (harmonics - count) * torch.cos((count + 1) * cycle)
    return (whole + fading) * (2 / harmonics).sqrt()
