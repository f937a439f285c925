"""The compact recipe's emotion teacher: a linear discriminant on Whisper's summary of a clip."""

import torch
from torch import Tensor

from anonkit import AnonkitError
from anonkit_neural.training.crops import has_emotion
from anonkit_neural.training.features import Features

_SHRINKAGE = 0.15
_SOFTENING = 1.5
"""A discriminant is too sure of itself on the clips that it was fitted to."""
_CALM_ODDS = 5
"""Log odds that a clip without a label is calm. How sad a reader sounds would tell who reads."""


def emotion_logits(features: Features, calm: str) -> Tensor:
    """Fit the teacher, and return what it says of each clip, (clips, emotions).

    Whatever varies within an emotion is ignored: the actor, the sentence and the disguises of the
    further views. Clips without a label count as variations of `calm`, which rules out the room
    and the style of the labelled corpus as cues.
    """
    labelled, speech = has_emotion(features).cpu(), features.is_speech.cpu()
    names = sorted({features.clips[i].emotion or calm for i in labelled.nonzero()[:, 0].tolist()})
    if len(names) < 2 or calm not in names:
        raise AnonkitError(
            f"the emotion teacher needs a utt2emo with the label {calm!r} (the recipe's "
            f"calm_emotion) and at least one other; found: {', '.join(names) or 'none'}"
        )
    labels = torch.tensor(
        [
            names.index(c.emotion) if c.emotion in names else names.index(calm)
            for c in features.clips
        ]
    )
    rows = features.arrays["summary"].cpu().double()
    means = torch.stack([rows[labelled & (labels == i)].mean((0, 1)) for i in range(len(names))])
    strays = (rows - means[labels, None])[speech].flatten(0, 1)
    scatter = strays.T @ strays / len(strays)
    scatter += _SHRINKAGE * torch.diag(scatter.diag() + 1e-6)
    centre = means.mean(0)
    slopes = torch.linalg.solve(scatter, (means - centre).T)
    logits: Tensor = (rows[:, 0] @ slopes - ((means + centre) / 2 @ slopes).diag()) / _SOFTENING
    logits[~labelled, names.index(calm)] += _CALM_ODDS
    return logits.float()
