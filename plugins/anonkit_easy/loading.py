"""Opening a weights file, whichever size of EASY it holds."""

import torch

from anonkit_easy.codec import Codec
from anonkit_easy.compact.network import CompactCodec
from anonkit_easy.format1.network import Format1Codec, Sizes
from anonkit_easy.options import EasyOptions
from anonkit_easy.paper.network import WaveCodec
from anonkit_easy.recipe import KIND, SHIPPED, EasyRecipe, WaveParts
from anonkit_neural import whisper
from anonkit_neural.compact import config
from anonkit_neural.weights import read_weights


def load_codec(options: EasyOptions, device: torch.device) -> tuple[Codec, EasyOptions]:
    """The codec, and the options with its own defaults."""
    weights = read_weights(options.checkpoint or SHIPPED, KIND)
    if "encoder.manner.weight" in weights.tensors:
        sizes = weights.parse_recipe(Sizes)
        old = weights.load(lambda: Format1Codec(sizes), device)
        old.whisper = whisper.load_encoder(sizes.parts.encoder).to(device)
        return old, options.with_defaults(emphasis=3, w_src=1.5)
    recipe = weights.parse_recipe(EasyRecipe)
    if isinstance(parts := recipe.parts, WaveParts):
        options.refuse("emphasis", "vocoder", "w_src")
        return weights.load(lambda: WaveCodec(recipe, parts), device), options
    if "model.speakers" not in weights.tensors:
        shared = read_weights(config.SHIPPED, "diffanon").tensors
        weights.tensors.update({f"model.{name}": tensor for name, tensor in shared.items()})
    return weights.load(lambda: CompactCodec(recipe, parts), device), options
