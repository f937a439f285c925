"""Taking the speaker's habits out of the prosody before it guides sampling."""

import torch
from torch import Tensor

from anonkit_diffanon.network import prosody_condition
from anonkit_neural.analysis import smooth

_INTONATION_FRAMES = 9
_LOUDNESS_FRAMES = 15
_EMPHASIS = 1.5
_ORDINARY = 1.5
"""A manner vector shorter than about this describes the speaker more than the moment."""


def disguised_prosody(frames: Tensor, manner: Tensor, voiced: Tensor) -> Tensor:
    """The prosody condition with coarser contours, the given voicing, and only a marked manner."""
    intonation, _, loudness = frames.unbind(-1)
    intonation, loudness = (
        smooth(intonation, _INTONATION_FRAMES),
        smooth(loudness, _LOUDNESS_FRAMES),
    )
    contours = torch.stack([intonation, 2 * voiced - 1, loudness], -1)
    marked = 1 - torch.exp(-((manner.square().sum(-1, keepdim=True) / _ORDINARY) ** 2))
    return prosody_condition(contours, _EMPHASIS * marked * manner)
