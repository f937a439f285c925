"""The codec of format 1. Its latent has three kinds of channel: content, style and contours."""

import torch
import torch.nn.functional as F
from pydantic import BaseModel
from torch import Tensor, nn

from anonkit_easy.codec import Codec
from anonkit_easy.options import EasyOptions
from anonkit_easy.recipe import LAYERS, Codebook
from anonkit_neural import format1, spectra
from anonkit_neural.compact.decoder import F0_WIDTH, MEL_WIDTH
from anonkit_neural.compact.prosody import suppress_neutral
from anonkit_neural.layers import ConvNeXtStack, pair, unit_power, unpair, weighted_moments
from anonkit_neural.pitch import F0Track, track_pitch
from anonkit_neural.settings import HubModel, Positive, StackSize
from anonkit_neural.whisper import WhisperEncoder

_EMBEDDING = 64


class Parts(BaseModel):
    encoder: HubModel
    encoder_width: Positive
    content_channels: Positive
    manner_channels: Positive
    contour_channels: Positive
    speaker_hidden: Positive
    content: StackSize
    contours: StackSize
    trunk: StackSize
    pitch: StackSize
    mel: StackSize


class Sizes(BaseModel):
    parts: Parts
    quantizer: tuple[Codebook, ...]
    speaker_width: Positive
    pool: Positive


class Standardize(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        return ((x - self.mean) / self.spread).clamp(-5, 5)


class Format1Codec(Codec):
    whisper: WhisperEncoder

    def __init__(self, sizes: Sizes) -> None:
        parts, speaker, width = sizes.parts, sizes.speaker_width, sizes.parts.encoder_width
        self.style = slice(parts.content_channels, parts.content_channels + parts.manner_channels)
        channels = self.style.stop + parts.contour_channels
        super().__init__(channels, sizes.quantizer, speaker, sizes.pool)
        self.encoders = (parts.encoder.repo, "anonkit_neural.pitch")
        statistics, hidden = 2 * width + spectra.BANDS + 2, parts.speaker_hidden
        layers = nn.Sequential(nn.Linear(statistics, hidden), nn.GELU(), nn.Linear(hidden, speaker))
        self.speaker_encoder = nn.ModuleDict({"scale": Standardize(statistics), "layers": layers})
        prosody = 2 * format1.PROSODY_CHANNELS
        self.encoder = nn.ModuleDict(
            {
                "content": ConvNeXtStack(width, parts.content, parts.content_channels),
                "scale": Standardize(2 * width),
                "manner": nn.Linear(2 * width, parts.manner_channels),
                "contours": ConvNeXtStack(width + prosody, parts.contours, parts.contour_channels),
            }
        )
        context = parts.mel.width + channels + 1
        self.decoder = nn.ModuleDict(
            {
                "mood": nn.Linear(parts.manner_channels, speaker, bias=False),
                "trunk": ConvNeXtStack(channels + speaker, parts.trunk, parts.mel.width, speaker),
                "pitch_style": nn.Sequential(nn.Linear(speaker, _EMBEDDING), nn.SiLU()),
                "pitch": ConvNeXtStack(context, parts.pitch, 6, _EMBEDDING, (1, 2, 4, 8)),
                "mel_style": nn.Sequential(nn.Linear(speaker, _EMBEDDING), nn.SiLU()),
                "mel": ConvNeXtStack(
                    context + MEL_WIDTH + F0_WIDTH, parts.mel, 2 * MEL_WIDTH, _EMBEDDING
                ),
            }
        )

    def encode(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        f0, encoder = track_pitch(samples), self.encoder
        features, summary = format1.whisper_features(self.whisper, samples)
        prosody = format1.prosody_features(samples, f0)
        style = encoder["manner"](encoder["scale"](summary)).expand(1, features.shape[1], -1)
        contours = encoder["contours"](torch.cat([features, pair(prosody)], -1))
        contours[..., :2] += prosody[:, ::2, ::2]
        frames = torch.cat([unit_power(encoder["content"](features)), style, contours], -1)

        voiced = f0.voiced[..., None] + 1e-6
        spectrum, _ = weighted_moments(spectra.standardize(spectra.log_mel(samples)), voiced)
        timbre = torch.cat([spectrum, *weighted_moments(f0.channels()[..., :1], voiced)], -1)[:, 0]
        statistics = self.speaker_encoder["scale"](torch.cat([summary, timbre], 1))
        return frames, unit_power(self.speaker_encoder["layers"](statistics))

    def decode(
        self, remainder: Tensor, speaker: Tensor, layers: int, options: EasyOptions
    ) -> tuple[Tensor, F0Track]:
        style = suppress_neutral(remainder[..., self.style], format1.NEUTRAL_RADIUS)
        remainder[..., self.style] = options.emphasis * style
        context, voice, frames = self._read(remainder, speaker, layers)
        outputs = self.decoder["pitch"](context, self.decoder["pitch_style"](voice))
        height, voicing, gate = unpair(outputs).unbind(-1)
        height = height + (0.5 + gate) * frames[..., self.style.stop].repeat_interleave(2, 1)
        f0 = F0Track.from_channels(torch.stack([height, voicing], -1))
        mel = self._mel(context, voice, f0)
        if options.w_src:
            content = F.pad(
                remainder[..., : self.style.start], (0, frames.shape[-1] - self.style.start)
            )
            speakers = torch.cat([torch.zeros_like(speaker), self.voices.average()])
            guessed, plain = self._mel(*self._read(content, speakers, 1)[:2], f0)
            mel = mel - options.w_src * spectra.cepstral_smooth(guessed - plain)
        return mel, f0

    def _read(
        self, remainder: Tensor, speaker: Tensor, layers: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        frames = remainder + self.speaker_offset(speaker)
        voice = speaker + self.decoder["mood"](frames[..., self.style].mean(1))
        inputs = torch.cat([frames, voice[:, None].expand(-1, frames.shape[1], -1)], -1)
        depth = torch.full_like(frames[..., :1], (layers - 1) / (LAYERS - 1))
        return torch.cat([self.decoder["trunk"](inputs, voice), frames, depth], -1), voice, frames

    def _mel(self, context: Tensor, voice: Tensor, f0: F0Track) -> Tensor:
        harmonics = f0.f0_conditioning().expand(len(context), -1, -1)
        inputs = torch.cat([context, harmonics], -1)
        base, gate = self.decoder["mel"](inputs, self.decoder["mel_style"](voice)).chunk(2, -1)
        return spectra.unstandardize(unpair(base + (0.5 + gate) * harmonics[..., :MEL_WIDTH]))
