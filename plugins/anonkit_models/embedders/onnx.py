"""ONNX speaker models that take Kaldi filterbanks, such as 3D-Speaker's and WeSpeaker's."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from anonkit import AnonkitError, Options, Samples
from anonkit.evaluation import RATE, Array
from anonkit.utils.hub import find_file
from anonkit_models.embedders.base import AveragingEmbedder
from anonkit_models.runtime import onnx_session
from anonkit_models.sources import CAMPPLUS, REVISIONS

_BANDS = 80
_FRONT_END_VERSION = 2


class OnnxOptions(Options):
    source: str = Field(description="An .onnx file, on disk or as owner/repository/file.")


class CamPlusPlusOptions(OnnxOptions):
    source: str = Field(CAMPPLUS, description="The .onnx file, on disk or on the hub.")


class OnnxEmbedder(AveragingEmbedder[OnnxOptions]):
    """Any ONNX speaker model that takes 80 Kaldi filterbanks."""

    name = "onnx"
    options_class = OnnxOptions
    suffixes: ClassVar[tuple[str, ...]] = (".onnx",)

    def __init__(self, options: OnnxOptions, device: str = "cpu") -> None:
        super().__init__(options, device)
        files = find_file(options.source, REVISIONS)
        self.label = "CAM++" if options.source == CAMPPLUS else files.path.stem
        self.version = f"{_FRONT_END_VERSION}-{files.version}"
        self.path, self._session = files.path, onnx_session(files.path)
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 3 or inputs[0].shape[2] != _BANDS:
            raise AnonkitError(f"{options.source}: must take one input, (batch, frames, {_BANDS})")
        self._input = inputs[0].name
        # sherpa-onnx's convention: 0 marks a model that was trained on 16-bit integer samples.
        metadata = self._session.get_modelmeta().custom_metadata_map
        self._scale = 32768 if metadata.get("normalize_samples") == "0" else 1

    def extract(self, samples: Samples) -> Array:
        return np.asarray(self._session.run(None, self.inputs(samples))[-1][0])

    def inputs(self, samples: Samples) -> dict[str, Array]:
        """Return the filterbanks as a batch of one, by the name of the network's input."""
        import kaldi_native_fbank

        options = kaldi_native_fbank.FbankOptions()
        options.frame_opts.dither = 0
        options.mel_opts.num_bins = _BANDS
        bank = kaldi_native_fbank.OnlineFbank(options)
        bank.accept_waveform(RATE, (samples * self._scale).tolist())
        bank.input_finished()
        frames = np.stack([bank.get_frame(index) for index in range(bank.num_frames_ready)])
        return {self._input: (frames - frames.mean(0))[None]}


class CamPlusPlus(OnnxEmbedder):
    """3D-Speaker's CAM++."""

    name = "campplus"
    options_class = CamPlusPlusOptions
    suffixes = ()
