"""Opening a weights file, whichever size of EASY it holds."""

from pathlib import Path

from anonkit_easy.mel.network import MelCodec
from anonkit_easy.recipe import KIND, EasyRecipe, MelParts
from anonkit_easy.wave.network import WaveCodec
from anonkit_neural.weights import load_weights


def _build(recipe: EasyRecipe) -> MelCodec | WaveCodec:
    if isinstance(recipe.parts, MelParts):
        return MelCodec(recipe, recipe.parts)
    return WaveCodec(recipe, recipe.parts)


def load_codec(path: Path) -> tuple[EasyRecipe, MelCodec | WaveCodec]:
    return load_weights(path, KIND, EasyRecipe, _build)
