"""A linear back end, fitted to features with speaker labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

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
