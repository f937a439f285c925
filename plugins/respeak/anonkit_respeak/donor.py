"""A Piper voice, with its network cut in two so that a phrase is timed before it is spoken."""

import json
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.utils import Extractor
from piper.config import PiperConfig
from piper.phoneme_ids import phonemes_to_ids
from piper.phonemize_espeak import EspeakPhonemizer

from anonkit import AnonkitError, Samples
from anonkit_models.runtime import onnx_session

_ESPEAK = Lock()
"""eSpeak NG has one state for the whole process."""
_SCALES = np.array([0, 1, 0], np.float32)
"""Noise in the sound, length, and noise in the timing. Piper's noise cannot be seeded."""


class Donor:
    def __init__(self, path: Path) -> None:
        try:
            self._config = PiperConfig.from_dict(json.loads(Path(f"{path}.json").read_bytes()))
            self._duration_model, self._acoustic_model, self._frames = _split_network(path)
        except Exception as error:
            raise AnonkitError(f"{path}: not a Piper voice ({type(error).__name__})") from error
        if not self._config.espeak_voice.startswith("en") or self._config.num_speakers > 1:
            raise AnonkitError(f"{path}: a donor must be an English voice with one speaker")
        self.rate, self.hop = self._config.sample_rate, self._config.hop_length
        with _ESPEAK:
            self._phonemizer = EspeakPhonemizer()

    def symbols(self, text: str) -> list[int]:
        config = self._config
        with _ESPEAK:
            sentences = self._phonemizer.phonemize(config.espeak_voice, text, config.vowel_clusters)
        phonemes = [phoneme for sentence in sentences for phoneme in (*sentence, " ")][:-1]
        # Piper would log the others, and they are part of the transcript.
        known = [phoneme for phoneme in phonemes if phoneme in config.phoneme_id_map]
        return phonemes_to_ids(known, config.phoneme_id_map)

    def durations(self, symbols: list[int]) -> NDArray[np.float32]:
        """Return the frames that the donor would give each symbol, before rounding."""
        return np.ravel(self._duration_model.run(None, _inputs(symbols))[0])

    def synthesize(self, symbols: list[int], frames: NDArray[np.float32]) -> Samples:
        """Give each symbol a whole number of frames, each of `hop` samples."""
        inputs = _inputs(symbols) | {self._frames: frames[None, None]}
        return np.ravel(self._acoustic_model.run(None, inputs)[0])


def _inputs(symbols: list[int]) -> dict[str, NDArray[Any]]:
    return {
        "input": np.array([symbols], np.int64),
        "input_lengths": np.array([len(symbols)], np.int64),
        "scales": _SCALES,
    }


def _split_network(path: Path) -> tuple[Any, Any, str]:
    """Cut where durations are rounded up to frames. Also name the second half's new input."""
    network = onnx.load_model_from_string(path.read_bytes())
    (rounding,) = (node for node in network.graph.node if node.op_type == "Ceil")
    durations, frames = rounding.input[0], rounding.output[0]
    network.graph.value_info.extend(
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 1, None])
        for name in (durations, frames)
    )
    inputs, extractor = [value.name for value in network.graph.input], Extractor(network)
    first = extractor.extract_model(inputs, [durations])
    second = extractor.extract_model([*inputs, frames], ["output"])
    return onnx_session(first.SerializeToString()), onnx_session(second.SerializeToString()), frames
