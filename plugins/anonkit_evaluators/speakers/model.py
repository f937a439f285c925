"""What attackers need from a speaker model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from anonkit_evaluators.runtime import pieces

if TYPE_CHECKING:
    from collections.abc import Sequence

    from anonkit import Samples
    from anonkit.evaluation import Array, Clip, Judge, Study


def tidy(samples: Samples) -> Samples:
    """Normalize the peak and trim zeros at the edges, as VoicePrivacy does."""
    return np.trim_zeros(samples / max(float(np.abs(samples).max()), 1e-9))


class SpeakerModel(ABC):
    """Speech to features, and features to vectors that are compared by cosine.

    An attacker who trains starts from the features, which may hold more than the vectors.
    """

    judge: Judge

    @abstractmethod
    def extract(self, samples: Samples) -> Array:
        """Return the features of at most 30 seconds."""

    def embed(self, features: Array) -> Array:
        return features

    def describe(self, samples: Samples) -> Array:
        """Return the features of speech of any length."""
        parts = pieces(tidy(samples))
        rows = [self.extract(part) for part in parts]
        return np.asarray(np.average(rows, 0, [len(part) for part in parts]), np.float32)

    def features(self, study: Study, clips: Sequence[Clip]) -> Array:
        return np.stack(study.measure(self.judge, self.describe, clips))
