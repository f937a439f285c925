"""What an attacker learns from labelled speaker features: a linear back end and a trained head."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from anonkit.evaluation import unit

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from anonkit.evaluation import Array


@dataclass(frozen=True)
class Projection:
    """An affine map to a space where cosine similarity compares speakers."""

    mean: Array
    matrix: Array

    def __call__(self, features: Array) -> Array:
        """Project rows of features."""
        return np.asarray((features - self.mean) @ self.matrix)


def fit_projection(
    features: Array, speakers: Sequence[str], size: int = 256, ridge: float = 0.3
) -> Projection:
    """Whiten the variation within speakers, then keep the `size` directions that vary most.

    Unlike plain LDA, this keeps directions in which the few training speakers happen to agree.
    `ridge` is the share of the mean within-speaker variance that is added in every direction.
    """
    mean, spread = features.mean(0), features.std(0)
    spread = spread + 1e-3 * spread.mean() + 1e-9
    standard = ((features - mean) / spread).astype(np.float64)
    basis = np.eye(standard.shape[1])
    if len(standard) < standard.shape[1]:
        basis = np.linalg.qr(standard.T)[0]
        standard = standard @ basis
    labels = np.unique(speakers, return_inverse=True)[1]
    centres = np.stack([standard[labels == label].mean(0) for label in range(labels.max() + 1)])
    residuals = standard - centres[labels]
    variances, directions = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    whiten = directions / np.sqrt(variances.clip(0) + ridge * variances.mean() + 1e-9)
    white = (centres[labels] + 0.5 * residuals) @ whiten
    spreads, axes = np.linalg.eigh(white.T @ white / len(white))
    # Damped, so that a few directions, such as the one for sex, do not decide every cosine.
    widest = (axes / (spreads + 1) ** 0.25)[:, ::-1][:, :size]
    matrix = basis @ (whiten @ widest) / spread[:, None]
    return Projection(mean.astype(np.float32), matrix.astype(np.float32))


def margin_loss(
    embeddings: torch.Tensor, centres: torch.Tensor, labels: torch.Tensor
) -> torch.Tensor:
    """Additive angular margin softmax, with VoicePrivacy's margin of 0.2 and scale of 30."""
    cosines = functional.normalize(embeddings) @ functional.normalize(centres).T
    angles = cosines.clamp(-1 + 1e-6, 1 - 1e-6).acos()
    widened = (angles + 0.2).clamp(max=torch.pi).cos()
    own = functional.one_hot(labels, len(centres)).bool()
    return functional.cross_entropy(30 * torch.where(own, widened, cosines), labels)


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
