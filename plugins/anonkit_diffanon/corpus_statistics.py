"""What is fitted to the training corpus in closed form: the manner map and the choice of voices."""

from typing import NamedTuple

import torch
from torch import Tensor

from anonkit_neural.analysis import weighted_moments
from anonkit_neural.training.crops import has_emotion, whole_clips
from anonkit_neural.training.features import Features

_RIDGE = 0.03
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


def fit_manner_map(
    features: Features, statistics: ClipStatistics, emotions: tuple[str, ...]
) -> Tensor:
    """A ridge regression from a clip's encoder summary to its manner of speaking.

    The manner is how the clip departs from its speaker's habit, and its emotion. The departures
    average zero for each speaker, so they give the map no reason to describe who is speaking.
    """
    columns = []
    for values in statistics[:4]:
        deviation = values - speaker_means(features, values)[features.speakers]
        columns.append(deviation / (deviation[features.is_speech].std() + 1e-6))
    for emotion in emotions:
        columns.append(torch.tensor([2.0 * (clip.emotion == emotion) for clip in features.clips]))
    targets = torch.stack([column.cpu() for column in columns], 1)
    targets = targets * features.is_speech.cpu()[:, None]
    summaries = features.arrays["summary"].cpu().double()
    inputs = summaries.flatten(0, 1)
    targets = targets.double().repeat_interleave(summaries.shape[1], 0)
    mean, spread = inputs.mean(0), inputs.std(0) + 1e-6
    inputs = (inputs - mean) / spread
    covariance = inputs.T @ inputs / len(inputs) + _RIDGE * torch.eye(inputs.shape[1])
    slopes = torch.linalg.solve(covariance, inputs.T @ targets / len(inputs)) / spread[:, None]
    intercept = targets.mean(0) - mean @ slopes
    return torch.cat([slopes, intercept[None]]).float()


def choose_pool(features: Features, statistics: ClipStatistics, size: int) -> Tensor:
    """The speakers with the quietest recordings, preferring those with more, and calm, speech."""
    floor = speaker_means(features, statistics.noise_floor)
    amount = torch.bincount(features.speakers, features.lengths.float())
    acted = speaker_means(features, has_emotion(features).float())
    return (floor + 0.5 * (amount < _ENOUGH_STEPS) + acted).argsort()[:size]
