"""The compact codec. Its latent has three kinds of channel: content, manner and contours."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from anonkit_easy.codec import Codec
from anonkit_easy.recipe import LAYERS, EasyRecipe, MelParts
from anonkit_neural import spectra
from anonkit_neural.analysis import PROSODY_CHANNELS, weighted_moments
from anonkit_neural.layers import Stack, pair, unit_power, unpair

_STYLE = 64
_TIMBRE = spectra.BANDS + 2


def timbre(mel: Tensor, pitch: Tensor, inside: Tensor | float = 1) -> Tensor:
    """A clip's mean voiced spectrum, and the height and range of its pitch."""
    voiced = (pitch[..., 1:] > 0) * inside + 1e-6
    spectrum, _ = weighted_moments(spectra.standardize(mel), voiced)
    return torch.cat([spectrum, *weighted_moments(pitch[..., :1], voiced)], -1)[:, 0]


class Standardized(nn.Module):
    """Brings each input to zero mean and unit variance over the training clips."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def fit(self, rows: Tensor) -> None:
        self.mean, self.spread = rows.mean(0), rows.std(0) + 1e-3

    def forward(self, x: Tensor) -> Tensor:
        return ((x - self.mean) / self.spread).clamp(-5, 5)


class SpeakerEncoder(nn.Module):
    def __init__(self, parts: MelParts, width: int) -> None:
        super().__init__()
        inputs = 2 * parts.encoder_width + _TIMBRE
        self.scale = Standardized(inputs)
        self.layers = nn.Sequential(
            nn.Linear(inputs, parts.speaker_hidden),
            nn.GELU(),
            nn.Linear(parts.speaker_hidden, width),
        )

    def forward(self, description: Tensor) -> Tensor:
        """`description` is Whisper's summary of a clip, followed by its `timbre`."""
        return unit_power(self.layers(self.scale(description)).float())


class SpeechEncoder(nn.Module):
    def __init__(self, parts: MelParts) -> None:
        super().__init__()
        width = parts.encoder_width
        self.content = Stack(width, parts.content, parts.content_channels)
        self.scale = Standardized(2 * width)
        self.manner = nn.Linear(2 * width, parts.manner_channels)
        self.contours = Stack(width + 2 * PROSODY_CHANNELS, parts.contours, parts.contour_channels)
        with torch.no_grad():
            self.contours.leave.weight *= 0.2

    def forward(self, features: Tensor, summary: Tensor, prosody: Tensor) -> Tensor:
        manner = self.manner(self.scale(summary))[:, None].expand(-1, features.shape[1], -1)
        learnt = self.contours(torch.cat([features, pair(prosody)], -1))
        # The first two contours start from the measured intonation and loudness.
        contours = torch.cat([learnt[..., :2] + prosody[:, ::2, ::2], learnt[..., 2:]], -1)
        return torch.cat([unit_power(self.content(features)), manner, contours], -1)


class Reading(NamedTuple):
    context: Tensor
    voice: Tensor
    intonation: Tensor


class Decoder(nn.Module):
    """A trunk reads the frames once. One stack then makes pitch, and another the mel frames."""

    def __init__(self, parts: MelParts, speaker: int) -> None:
        super().__init__()
        self.manner = slice(parts.content_channels, parts.content_channels + parts.manner_channels)
        context = parts.mel.width + parts.channels + 1
        self.mood = nn.Linear(parts.manner_channels, speaker, bias=False)
        self.trunk = Stack(parts.channels + speaker, parts.trunk, parts.mel.width, speaker)
        self.pitch_style = nn.Sequential(nn.Linear(speaker, _STYLE), nn.SiLU())
        self.pitch = Stack(context, parts.pitch, 2 * 3, _STYLE, dilations=4)
        self.mel_style = nn.Sequential(nn.Linear(speaker, _STYLE), nn.SiLU())
        self.mel = Stack(context + 2 * (spectra.BANDS + 2), parts.mel, 4 * spectra.BANDS, _STYLE)

    def read(self, frames: Tensor, speaker: Tensor, kept: Tensor) -> Reading:
        """`kept` is the number of quantizer layers in each example."""
        steps = frames.shape[1]
        voice = speaker + self.mood(frames[..., self.manner].mean(1))
        text = self.trunk(torch.cat([frames, voice[:, None].expand(-1, steps, -1)], -1), voice)
        depth = ((kept - 1) / (LAYERS - 1))[:, None, None].expand(-1, steps, 1)
        return Reading(torch.cat([text, frames, depth], -1), voice, frames[..., self.manner.stop])

    def make_pitch(self, reading: Reading) -> Tensor:
        """As `Pitch.channels` gives it."""
        made = self.pitch(reading.context, self.pitch_style(reading.voice))
        height, voicing, follow = unpair(made).unbind(-1)
        intonation = reading.intonation.repeat_interleave(2, 1)
        return torch.stack([height + (0.5 + follow) * intonation, voicing], -1)

    def make_mel(self, reading: Reading, melody: Tensor) -> Tensor:
        """Log-mel frames around the harmonics of a `Pitch.melody`."""
        made = self.mel(torch.cat([reading.context, melody], -1), self.mel_style(reading.voice))
        base, ripple = made.chunk(2, -1)
        mel = base + (0.5 + ripple) * melody[..., : 2 * spectra.BANDS]
        return spectra.unstandardize(unpair(mel))


class MelCodec(Codec):
    def __init__(self, recipe: EasyRecipe, parts: MelParts) -> None:
        super().__init__(recipe)
        self.speaker_encoder = SpeakerEncoder(parts, recipe.speaker_width)
        self.encoder = SpeechEncoder(parts)
        self.decoder = Decoder(parts, recipe.speaker_width)

    def content(self, remainder: Tensor) -> Tensor:
        """Without manner and contours."""
        end = self.decoder.manner.start
        return nn.functional.pad(remainder[..., :end], (0, remainder.shape[-1] - end))
