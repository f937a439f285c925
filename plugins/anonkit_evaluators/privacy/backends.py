"""Training a small network on labelled speaker features."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from anonkit.evaluation import unit
from anonkit_models.runtime import single_thread

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from anonkit.evaluation import Array


def margin_loss(
    embeddings: torch.Tensor, centres: torch.Tensor, labels: torch.Tensor
) -> torch.Tensor:
    """Additive angular margin softmax, with VoicePrivacy's margin of 0.2 and scale of 30."""
    cosines = functional.normalize(embeddings) @ functional.normalize(centres).T
    angles = cosines.clamp(-1 + 1e-6, 1 - 1e-6).acos()
    widened = (angles + 0.2).clamp(max=torch.pi).cos()
    is_target = functional.one_hot(labels, len(centres)).bool()
    return functional.cross_entropy(30 * torch.where(is_target, widened, cosines), labels)


@single_thread()
def train_head(
    vectors: Array, speakers: Sequence[str], seed: int, epochs: int = 30
) -> Callable[[Array], Array]:
    """Train a residual network to tell the speakers apart, and return it as a function."""
    labels = torch.from_numpy(np.unique(speakers, return_inverse=True)[1])
    width = vectors.shape[1]

    def scaled(rows: Array) -> torch.Tensor:
        return torch.from_numpy(unit(rows) * width**0.5).float()

    inputs = scaled(vectors)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        last = nn.Linear(512, width)
        nn.init.zeros_(last.weight)
        network = nn.Sequential(nn.Dropout(0.2), nn.Linear(width, 512), nn.GELU(), last)
        centres = nn.Parameter(
            torch.stack([inputs[labels == label].mean(0) for label in range(len({*speakers}))])
        )
        optimizer = torch.optim.AdamW([*network.parameters(), centres], 1e-3, weight_decay=0.05)
        for _ in range(epochs):
            for batch in torch.split(torch.randperm(len(inputs)), 128):
                noisy = inputs[batch] + 0.5 * torch.randn(len(batch), width)
                optimizer.zero_grad()
                torch.autograd.backward(margin_loss(noisy + network(noisy), centres, labels[batch]))
                optimizer.step()
    network.eval().requires_grad_(False)
    return lambda rows: np.asarray((scaled(rows) + network(scaled(rows))).numpy())
