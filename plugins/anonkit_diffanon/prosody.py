"""Taking the speaker's habits out of the prosody before it guides sampling."""

import torch
from torch import Tensor

from anonkit_diffanon.network import DEVIATIONS, prosody_condition
from anonkit_neural import analysis
from anonkit_neural.pitch import Pitch

_INTONATION_FRAMES = 9
_LOUDNESS_FRAMES = 15
_DOUBT = 0.3
"""Calm reading scores up to about this on each emotion."""
_DEVIATION_EMPHASIS = 2.2
_EMOTION_EMPHASIS = 5.6
"""Both the estimate of the manner and its rendering fall short of the real thing."""


def coarse_contours(samples: Tensor, pitch: Pitch) -> Tensor:
    """Intonation and loudness, (batch, frames, 2), without their fine detail."""
    intonation, _, loudness = analysis.prosody_features(samples, pitch).unbind(-1)
    tracks = (intonation, _INTONATION_FRAMES), (loudness, _LOUDNESS_FRAMES)
    return torch.stack([analysis.smooth(track, frames) for track, frames in tracks], -1)


def marked_manner(manner: Tensor) -> Tensor:
    """Nothing of an ordinary manner, more of a marked one, and only its strongest emotion."""
    deviations = _DEVIATION_EMPHASIS * analysis.markedness(manner) * manner[:, :DEVIATIONS]
    scores = manner[:, DEVIATIONS:]
    strongest = (scores[..., None] >= scores[:, None]).all(-1)
    emotion = _EMOTION_EMPHASIS * strongest * (scores - _DOUBT).clamp(min=0)
    return torch.cat([deviations, emotion], -1)


def with_voicing(contours: Tensor, manner: Tensor, voiced: Tensor) -> Tensor:
    """The prosody condition. The source's own voicing would give the speaker away."""
    intonation, loudness = contours.unbind(-1)
    return prosody_condition(torch.stack([intonation, 2 * voiced - 1, loudness], -1), manner)
