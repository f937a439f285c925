"""Fitting the manner map to the training corpus, in closed form."""

import torch
from torch import Tensor

from anonkit_neural.training.features import Features
from anonkit_neural.training.statistics import ClipStatistics, speaker_means

_RIDGE = 0.03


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
