"""Finding speech with Silero VAD, whose network comes in its authors' package."""

from importlib.metadata import distribution
from itertools import pairwise
from pathlib import Path

import numpy as np

from anonkit import Samples
from anonkit_respeak.runtime import session
from anonkit_respeak.timeline import Span

_NETWORK = "silero_vad/data/silero_vad_16k_sequence.onnx"
_HOP, _HISTORY = 512, 64
_POSSIBLE, _CERTAIN = 0.2, 0.5
"""Speech lasts while its chance is above the first, and counts if it reaches the second."""


class Detector:
    def __init__(self) -> None:
        # Importing the package would load torch.
        network = Path(str(distribution("silero-vad").locate_file(_NETWORK)))
        self._session = session(network.read_bytes())

    def detect(self, samples: Samples) -> list[Span]:
        """Return the stretches of speech, in order."""
        padded = np.pad(samples, (_HISTORY, -len(samples) % _HOP))
        starts = range(0, len(samples), _HOP)
        frames = np.stack([padded[start : start + _HISTORY + _HOP] for start in starts])
        blank = np.zeros((1, 1, 128), np.float32)
        (chances,) = self._session.run(["speech_probs"], {"input": frames, "h": blank, "c": blank})
        changes = np.flatnonzero(np.diff(chances.ravel() > _POSSIBLE, prepend=False, append=False))
        return [
            Span(first * _HOP, min(last * _HOP, len(samples)))
            for first, last in list(pairwise(changes.tolist()))[::2]
            if chances.ravel()[first:last].max() > _CERTAIN
        ]
