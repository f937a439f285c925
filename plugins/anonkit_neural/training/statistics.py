"""How each training clip and speaker sounds, and the choice of voices that follows from it."""

from typing import NamedTuple

import torch
from torch import Tensor

from anonkit_neural.layers import weighted_moments
from anonkit_neural.training.crops import has_emotion, whole_clips
from anonkit_neural.training.features import Features

_ENOUGH_STEPS = 3000
"""A speaker with this much speech is learnt well enough to be preferred for the pool."""


class ClipStatistics(NamedTuple):
    height: Tensor
    range: Tensor
    level: Tensor
    tilt: Tensor
    noise_floor: Tensor


def clip_statistics(features: Features) -> ClipStatistics:
    table = torch.zeros(len(features.clips), 5, device=features.device)
    for crops in whole_clips(features, "Describing speakers"):
        clips = crops.clips
        mel, pitch = crops.frames("mel"), crops.frames("pitch")
        inside = torch.arange(mel.shape[1], device=mel.device) < 2 * features.lengths[clips, None]
        voiced = ((pitch[..., 1] > 0) & inside) + 1e-6
        height, spread = weighted_moments(pitch[..., 0], voiced)
        tilt, _ = weighted_moments(mel[..., 26:64].mean(-1) - mel[..., 2:16].mean(-1), voiced)
        level = features.arrays["level"][clips, None].clamp(min=1e-7).log()
        floor = mel.mean(-1).masked_fill(~inside, torch.nan).nanquantile(0.08, 1, keepdim=True)
        table[clips] = torch.cat([height, (spread + 0.05).log(), level, tilt, floor], 1)
    return ClipStatistics(*table.T)


def speaker_means(features: Features, values: Tensor) -> Tensor:
    weights = features.is_speech * features.lengths.float()
    totals = torch.bincount(features.speakers, weights)
    return torch.bincount(features.speakers, values * weights) / totals


def choose_pool(features: Features, statistics: ClipStatistics, size: int) -> Tensor:
    """The speakers with the quietest recordings, preferring those with more, and calm, speech."""
    floor = speaker_means(features, statistics.noise_floor)
    amount = torch.bincount(features.speakers, features.lengths.float())
    acted = speaker_means(features, has_emotion(features).float())
    return (floor + 0.5 * (amount < _ENOUGH_STEPS) + acted).argsort()[:size]
