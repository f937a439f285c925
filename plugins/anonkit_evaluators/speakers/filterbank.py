"""ONNX speaker models that take Kaldi filterbanks, such as 3D-Speaker's and WeSpeaker's."""

from __future__ import annotations

from typing import TYPE_CHECKING

import kaldi_native_fbank
import numpy as np

from anonkit import AnonkitError
from anonkit.evaluation import RATE, Judge
from anonkit_evaluators.hub import find_file
from anonkit_evaluators.runtime import onnx_session
from anonkit_evaluators.speakers.model import SpeakerModel

if TYPE_CHECKING:
    from anonkit import Samples
    from anonkit.evaluation import Array

_BANDS = 80


class FilterbankModel(SpeakerModel):
    def __init__(self, source: str, name: str | None = None) -> None:
        files = find_file(source)
        self.judge = Judge(name=name or files.path.stem, version=files.version)
        self._session = onnx_session(files.path)
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 3 or inputs[0].shape[2] != _BANDS:
            raise AnonkitError(f"{source}: must take one input, (batch, frames, {_BANDS})")
        self._input = inputs[0].name

    def extract(self, samples: Samples) -> Array:
        options = kaldi_native_fbank.FbankOptions()
        options.frame_opts.dither = 0
        options.mel_opts.num_bins = _BANDS
        bank = kaldi_native_fbank.OnlineFbank(options)
        bank.accept_waveform(RATE, (samples * 32768).tolist())
        bank.input_finished()
        frames = np.stack([bank.get_frame(index) for index in range(bank.num_frames_ready)])
        outputs = self._session.run(None, {self._input: (frames - frames.mean(0))[None]})
        return np.asarray(outputs[-1][0])
