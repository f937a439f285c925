"""From options to the converter that their weights file calls for."""

from pathlib import Path

import numpy as np

from anonkit import AnonkitError, Stream
from anonkit_diffanon.compact.converter import CompactConverter
from anonkit_diffanon.compact.stream import DiffAnonStream
from anonkit_diffanon.converter import Converter
from anonkit_diffanon.options import DiffAnonOptions
from anonkit_diffanon.recipe import KIND
from anonkit_neural.vocoder.network import load_vocoder
from anonkit_neural.weights import read_weights


def load_converter(options: DiffAnonOptions, path: Path, vocoder: Path) -> Converter:
    weights = read_weights(path, KIND)
    if "speaker_ids" in weights.tensors:
        return CompactConverter(options, weights, vocoder)
    if "manner_map" in weights.tensors:
        from anonkit_diffanon.format1.converter import Format1Converter

        return Format1Converter(options, weights, vocoder)
    from anonkit_diffanon.paper.converter import PaperConverter

    return PaperConverter(options, weights)


def open_stream(converter: Converter, vocoder_path: Path, rng: np.random.Generator) -> Stream:
    if not isinstance(converter, CompactConverter):
        raise AnonkitError(f"{converter.options.checkpoint}: these weights cannot work live")
    if converter.options.w_dur != 1:
        raise AnonkitError("the rhythm of live speech cannot be replaced: add --w-dur 1")
    vocoder = load_vocoder(vocoder_path, converter.device)
    if not vocoder.causal:
        raise AnonkitError(f"{vocoder_path}: live speech needs a vocoder from the causal recipe")
    return DiffAnonStream(converter, vocoder, rng)
