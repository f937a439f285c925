"""The losses that give the speaker vector, layer 1 and layers 2 to 8 each its own job."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from sklearn.cluster import MiniBatchKMeans
from torch import Tensor, nn

from anonkit_easy.quantizer import Quantized
from anonkit_easy.recipe import LAYERS, EasyRecipe, LossWeights

_HIDDEN = 128
_SHARPNESS = 16
"""From the cosine with a speaker's vector to that speaker's logit."""
_STEPS_PER_TOKEN = 200


class Targets(NamedTuple):
    speakers: Tensor
    is_speech: Tensor
    tokens: Tensor
    """(batch, steps)."""
    emotions: Tensor
    """The teacher's logits, (batch, steps, classes), or with one step for a whole clip."""


def reverse_gradient(x: Tensor, strength: float) -> Tensor:
    """`x` on the way forward. On the way back, the gradient times minus `strength`."""
    return x.detach() - strength * (x - x.detach())


def fit_tokens(steps: Tensor, count: int, seed: int) -> Tensor:
    """The k-means centres of a sample of a speech model's (steps, width) features."""
    order = torch.randperm(len(steps), generator=torch.Generator().manual_seed(seed))
    sample = steps[order[: _STEPS_PER_TOKEN * count].sort().values].float().cpu().numpy()
    means = MiniBatchKMeans(min(count, len(sample)), random_state=seed).fit(sample)
    return torch.from_numpy(means.cluster_centers_)


def kept_layers(quantized: Quantized) -> Tensor:
    """The sum of a random number of layers for each example.

    Layer 1 learns only from examples that keep every layer, so it is never rewarded for carrying
    what a dropped one would have told.
    """
    first, rest = quantized.layers[0], quantized.layers[1:]
    kept = torch.randint(1, LAYERS + 1, (len(first),), device=first.device)
    first = torch.where(kept[:, None, None] == LAYERS, first, first.detach())
    wanted = torch.arange(2, LAYERS + 1, device=first.device)[:, None] <= kept
    return first + (rest * wanted[..., None, None]).sum(0)


def _perceptron(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, outputs))


class Heads(nn.Module):
    """The classifiers. They are trained with the codec, and not shipped."""

    def __init__(self, recipe: EasyRecipe, voices: Tensor, emotions: int) -> None:
        super().__init__()
        channels = recipe.parts.channels
        self.reversal = recipe.losses.reversal
        self.voices = nn.Parameter(voices)
        self.semantic = _perceptron(channels, recipe.tokens)
        self.emotion = nn.Linear(channels, emotions)
        self.token_adversary = _perceptron(channels, recipe.tokens)
        self.speaker_traits = _perceptron(channels, _HIDDEN)
        self.speaker_adversary = nn.Linear(_HIDDEN, len(voices))

    def forward(self, speaker: Tensor, quantized: Quantized, targets: Targets) -> dict[str, Tensor]:
        def over_speech(losses: Tensor) -> Tensor:
            return (losses * targets.is_speech).mean()

        def speaker_loss(logits: Tensor) -> Tensor:
            return over_speech(F.cross_entropy(logits, targets.speakers, reduction="none"))

        def token_loss(logits: Tensor) -> Tensor:
            return F.cross_entropy(logits.flatten(0, 1), targets.tokens.flatten())

        first, rest = quantized.layers[0], quantized.layers[1:].sum(0)
        hidden = reverse_gradient(rest, self.reversal)
        student, teacher = self.emotion(rest).log_softmax(-1), targets.emotions.log_softmax(-1)
        return {
            "commitment": quantized.commitment,
            "speaker": speaker_loss(_SHARPNESS * F.normalize(speaker) @ F.normalize(self.voices).T),
            "semantic": token_loss(self.semantic(first)),
            "emotion": over_speech((teacher.exp() * (teacher - student)).sum(-1).mean(1)),
            "speaker_adversary": speaker_loss(
                self.speaker_adversary(self.speaker_traits(hidden).mean(1))
            ),
            "token_adversary": token_loss(self.token_adversary(hidden)),
        }


def total(losses: dict[str, Tensor], weights: LossWeights) -> Tensor:
    """Losses that the recipe does not weigh count once."""
    scales = weights.model_dump()
    return torch.stack([scales.get(name, 1) * loss.float() for name, loss in losses.items()]).sum()
