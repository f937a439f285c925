"""The compact DiffAnon network. It works in steps of two 10 ms frames.

A trunk reads content and speaker once. Two small denoisers then run at every sampling step: one
makes pitch and voicing, the other makes mel frames around that pitch's harmonics.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit_diffanon import diffusion
from anonkit_diffanon.recipe import DiffAnonRecipe
from anonkit_neural import spectra
from anonkit_neural.analysis import PROSODY_CHANNELS
from anonkit_neural.layers import Stack, pair, unit_power, unpair
from anonkit_neural.settings import StackSize

KIND = "diffanon"
DEVIATIONS = 4
"""Pitch height, pitch range, level and spectral tilt, each against the speaker's own habit."""
_TIME_WAVES = 8
_STYLE = 64


class Conditions(NamedTuple):
    """One batch of conditions. A dropped condition is all zeros."""

    text: Tensor
    """The trunk's output: content, as this speaker would say it."""
    prosody: Tensor
    speaker: Tensor
    mask: Tensor | None = None
    """False at steps that are padding."""


class Denoiser(nn.Module):
    """Predicts the clean signal as a base plus gated shares of an outline and of its input."""

    def __init__(
        self, channels: int, context: int, speaker: int, size: StackSize, dilations: int
    ) -> None:
        super().__init__()
        self.style = nn.Sequential(nn.Linear(2 * _TIME_WAVES + speaker, _STYLE), nn.SiLU())
        self.stack = Stack(2 * channels + context, size, 3 * channels, _STYLE, dilations)
        with torch.no_grad():
            self.stack.leave.weight *= 0.1

    def forward(
        self, noisy: Tensor, time: Tensor, outline: Tensor, context: Tensor, given: Conditions
    ) -> Tensor:
        angles = time[:, None] * torch.arange(1, _TIME_WAVES + 1, device=time.device) * 1.5
        style = self.style(torch.cat([angles.sin(), angles.cos(), given.speaker], -1))
        seen = noisy * diffusion.COSINE.signal_and_noise(time)[0]
        inputs = torch.cat([seen, outline, context], -1)
        base, follow, keep = self.stack(inputs, style, given.mask).chunk(3, -1)
        clean: Tensor = base + (0.5 + follow) * outline + keep * seen
        return clean


class DiffAnonNetwork(nn.Module):
    manner_map: Tensor
    pool: Tensor
    pool_pitch: Tensor

    def __init__(self, recipe: DiffAnonRecipe) -> None:
        super().__init__()
        manner = DEVIATIONS + len(recipe.emotions)
        text, voice = recipe.mel_denoiser.width, recipe.speaker_width
        self.prosody_width = 2 * PROSODY_CHANNELS + manner + 1
        context = text + self.prosody_width
        self.content = Stack(recipe.encoder_width, recipe.content, recipe.bottleneck)
        self.trunk = Stack(recipe.bottleneck + voice, recipe.trunk, text, voice)
        self.pitch_denoiser = Denoiser(4, context, voice, recipe.pitch_denoiser, 4)
        self.mel_denoiser = Denoiser(2 * spectra.BANDS, context + 4, voice, recipe.mel_denoiser, 1)
        self.register_buffer("manner_map", torch.zeros(2 * recipe.encoder_width + 1, manner))
        self.register_buffer("pool", torch.zeros(recipe.pool, voice))
        self.register_buffer("pool_pitch", torch.zeros(recipe.pool))

    def encode_content(self, features: Tensor, mask: Tensor | None = None) -> Tensor:
        return unit_power(self.content(features, mask=mask))

    def manner(self, summary: Tensor) -> Tensor:
        with torch.autocast(summary.device.type, enabled=False):
            return (F.pad(summary, (0, 1), value=1) @ self.manner_map).clamp(-3, 3)

    def read(self, content: Tensor, speaker: Tensor, mask: Tensor | None = None) -> Tensor:
        repeated = speaker[:, None].expand(-1, content.shape[1], -1)
        text: Tensor = self.trunk(torch.cat([content, repeated], -1), speaker, mask)
        return text

    def denoise_pitch(self, noisy: Tensor, time: Tensor, given: Conditions) -> Tensor:
        outline = pair(unpair(given.prosody[..., : 2 * PROSODY_CHANNELS])[..., :2])
        context = torch.cat([given.text, given.prosody], -1)
        clean: Tensor = self.pitch_denoiser(noisy, time, outline, context, given)
        return clean

    def denoise_mel(self, noisy: Tensor, time: Tensor, given: Conditions, melody: Tensor) -> Tensor:
        outline, pitch = torch.split(melody, [2 * spectra.BANDS, 4], -1)
        context = torch.cat([given.text, given.prosody, pitch], -1)
        clean: Tensor = self.mel_denoiser(noisy, time, outline, context, given)
        return clean


def prosody_condition(frames: Tensor, manner: Tensor) -> Tensor:
    """Frame prosody, the clip's manner, and a 1 that tells this from a dropped condition."""
    steps = pair(frames)
    constant = F.pad(manner, (0, 1), value=1)[:, None]
    return torch.cat([steps, constant.expand(-1, steps.shape[1], -1)], -1)
