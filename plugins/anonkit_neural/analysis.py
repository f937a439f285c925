"""What the neural methods read from a recording: content features and prosody."""

import torch
import torch.nn.functional as F
from torch import Tensor

from anonkit_neural import spectra
from anonkit_neural.pitch import Pitch
from anonkit_neural.whisper import WhisperEncoder

PROSODY_CHANNELS = 3
_QUIETEST = -4.0
"""Log10 power below the speech level. Anything quieter describes the room, not the delivery."""
_ORDINARY = 1.5
"""A manner vector shorter than about this describes the speaker more than the moment."""


def weighted_moments(values: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Mean and standard deviation over time, which is kept as an axis of length one."""
    weights = weights / (weights.sum(1, keepdim=True) + 1e-9)
    mean = (values * weights).sum(1, keepdim=True)
    return mean, ((values - mean).square() * weights).sum(1, keepdim=True).sqrt()


def loudness(samples: Tensor) -> Tensor:
    """Log10 power of each frame of normalized audio, relative to the speech level."""
    return torch.log10(spectra.frame_power(samples) / spectra.LEVEL**2 + 10**_QUIETEST)


def activity(samples: Tensor) -> Tensor:
    """(batch, steps, 1) weights that are near zero in pauses."""
    return (loudness(samples)[:, ::2, None] > -3) + 1e-4


def content_features(
    encoder: WhisperEncoder, mel: Tensor, samples: Tensor, mask: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Encoder steps with their mean over the speech removed, and one summary vector per clip."""
    features = encoder(mel, mask).float()
    active = activity(samples) if mask is None else activity(samples) * mask[..., None]
    mean, spread = weighted_moments(features, active)
    return features - mean, torch.cat([mean, spread], -1)[:, 0]


def prosody_features(samples: Tensor, pitch: Pitch) -> Tensor:
    """Intonation, voicing and loudness of normalized audio, (batch, frames, 3).

    The height and range of the pitch are removed and the fine detail is smoothed away, because
    they identify the speaker.
    """
    octaves = torch.log2(pitch.hertz)
    mean, spread = weighted_moments(octaves, pitch.voiced)
    intonation = ((octaves - mean) / (spread + 0.02)).clamp(-4, 4)
    intonation = intonation * pitch.voiced.amax(1, keepdim=True)
    energy = smooth(loudness(samples), 9) / 1.2 + 1.3
    return torch.stack([smooth(intonation, 5), 2 * pitch.voiced - 1, energy], -1)


def markedness(manner: Tensor) -> Tensor:
    """From 0 for a clip's ordinary manner of speaking to 1 for a marked one."""
    return 1 - torch.exp(-((manner.square().sum(-1, keepdim=True) / _ORDINARY) ** 2))


def smooth(track: Tensor, frames: int) -> Tensor:
    return F.avg_pool1d(F.pad(track, (frames // 2, frames // 2), "replicate"), frames, 1)
