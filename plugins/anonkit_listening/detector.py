"""Finding speech with Silero VAD, whose network comes in its authors' package."""

from __future__ import annotations

from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from anonkit_evaluators.runtime import onnx_session

if TYPE_CHECKING:
    from anonkit import Samples
    from anonkit.evaluation import Array

_FRAME, _CONTEXT = 512, 64
_SURE, _LIKELY = 0.5, 0.2
"""A run of likely frames is speech if one of them is sure."""
_MARGIN = 2
"""Frames added to either end, which also close the gaps between words."""


class SpeechDetector:
    def __init__(self) -> None:
        # Not through an import, which would load torch and change its number of threads.
        package = distribution("silero-vad")
        network = package.locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
        self.name = f"Silero VAD {package.version}"
        self._session = onnx_session(Path(str(network)))

    def detect(self, samples: Samples) -> Array:
        """Tell for each sample at 16 kHz whether it is speech."""
        from scipy import ndimage

        padded = np.pad(samples, (_CONTEXT, -len(samples) % _FRAME))
        frames = np.lib.stride_tricks.sliding_window_view(padded, _CONTEXT + _FRAME)[::_FRAME]
        state = np.zeros((1, 1, 128), np.float32)
        inputs = {"input": frames.astype(np.float32), "h": state, "c": state}
        chances = self._session.run(["speech_probs"], inputs)[0].ravel()
        speech = ndimage.binary_propagation(chances > _SURE, mask=chances > _LIKELY)
        return np.repeat(ndimage.binary_dilation(speech, iterations=_MARGIN), _FRAME)[
            : len(samples)
        ]
