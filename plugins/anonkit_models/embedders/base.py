"""What the built-in embedders share."""

from abc import abstractmethod

import numpy as np

from anonkit import Samples, SpeakerEmbedder
from anonkit.evaluation import Array
from anonkit.interfaces import OptionsT
from anonkit_models.runtime import pieces


def normalize_and_trim(samples: Samples) -> Samples:
    """Normalize the peak and trim zeros at the edges, as VoicePrivacy does."""
    return np.trim_zeros(samples / max(float(np.abs(samples).max(initial=0)), 1e-9))


class AveragingEmbedder(SpeakerEmbedder[OptionsT]):
    """Takes speech of any length and level, by averaging the features of its pieces."""

    @abstractmethod
    def extract(self, samples: Samples) -> Array:
        """Return the features of 0.25 to 30 seconds."""

    def features(self, samples: Samples) -> Array:
        parts = pieces(normalize_and_trim(samples))
        rows = [self.extract(part) for part in parts]
        return np.asarray(np.average(rows, 0, [len(part) for part in parts]), np.float32)

    def embed(self, samples: Samples) -> Array:
        return self.project(self.features(samples))
