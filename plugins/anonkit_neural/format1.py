"""The analysis that format-1 weights of the compact DiffAnon and EASY were trained on."""

import torch
import torch.nn.functional as F
from torch import Tensor

from anonkit_neural import spectra, whisper
from anonkit_neural.layers import weighted_moments
from anonkit_neural.pitch import F0Track

PROSODY_CHANNELS = 3
NEUTRAL_RADIUS = 1.5**0.5
"""For `suppress_neutral`."""


def whisper_features(encoder: whisper.WhisperEncoder, samples: Tensor) -> tuple[Tensor, Tensor]:
    """Whisper's steps less their mean over the speech, and one summary vector of the clip."""
    features = encoder(whisper.whisper_mel(samples))
    mean, spread = weighted_moments(features, (_log_power(samples)[:, ::2, None] > -3) + 1e-4)
    return features - mean, torch.cat([mean, spread], -1)[:, 0]


def prosody_features(samples: Tensor, f0: F0Track) -> Tensor:
    """Intonation, voicing and loudness, (batch, frames, 3)."""
    octaves = torch.log2(f0.f0)
    mean, spread = weighted_moments(octaves, f0.voiced)
    intonation = ((octaves - mean) / (spread + 0.02)).clamp(-4, 4) * f0.voiced.amax(1, keepdim=True)
    loudness = moving_average(_log_power(samples), 9) / 1.2 + 1.3
    return torch.stack([moving_average(intonation, 5), 2 * f0.voiced - 1, loudness], -1)


def moving_average(track: Tensor, frames: int) -> Tensor:
    return F.avg_pool1d(F.pad(track, (frames // 2, frames // 2), "replicate"), frames, 1)


def _log_power(samples: Tensor) -> Tensor:
    return torch.log10(spectra.frame_power(samples) / spectra.LEVEL**2 + 1e-4)
