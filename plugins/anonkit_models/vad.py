"""Silero VAD, whose network comes in its authors' package."""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from anonkit import Options, Samples, VoiceActivityDetector
from anonkit.utils.masks import true_runs
from anonkit_models.runtime import onnx_session

_FRAME, _CONTEXT = 512, 64
_ONSET, _OFFSET = 0.5, 0.2
"""A run of frames whose probability is above the offset is speech if it reaches the onset."""


class SileroOptions(Options):
    margin: int = Field(2, ge=0, description="Frames of 32 ms added at both ends of speech.")


class SileroVad(VoiceActivityDetector[SileroOptions]):
    """Silero VAD."""

    name = "silero"
    options_class = SileroOptions

    def __init__(self, options: SileroOptions, device: str = "cpu") -> None:
        super().__init__(options, device)
        # Importing the package would load torch and change its number of threads.
        package = distribution("silero-vad")
        network = package.locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
        self.label, self.version = f"Silero VAD {package.version}", package.version
        self._session = onnx_session(Path(str(network)))

    def detect(self, samples: Samples) -> NDArray[np.bool_]:
        if not len(samples):
            return np.zeros(0, bool)
        padded = np.pad(samples, (_CONTEXT, -len(samples) % _FRAME))
        frames = np.lib.stride_tricks.sliding_window_view(padded, _CONTEXT + _FRAME)[::_FRAME]
        state = np.zeros((1, 1, 128), np.float32)
        inputs = {"input": frames.astype(np.float32), "h": state, "c": state}
        probabilities = self._session.run(["speech_probs"], inputs)[0].ravel()
        speech, margin = np.zeros(len(frames), bool), self.options.margin
        for run in true_runs(probabilities > _OFFSET):
            if probabilities[run].max() > _ONSET:
                speech[max(0, run.start - margin) : run.stop + margin] = True
        return np.repeat(speech, _FRAME)[: len(samples)]
