"""From options to the converter that their weights file calls for."""

from pathlib import Path

from torch import nn

from anonkit_diffanon.converter import Converter
from anonkit_diffanon.method import DiffAnonOptions
from anonkit_diffanon.network import KIND, DiffAnonNetwork
from anonkit_diffanon.paper.converter import PaperConverter
from anonkit_diffanon.paper.network import PaperNetwork
from anonkit_diffanon.recipe import DiffAnonRecipe, PaperRecipe, Recipe
from anonkit_neural.weights import load_weights


def _build(recipe: Recipe) -> nn.Module:
    if isinstance(recipe, DiffAnonRecipe):
        return DiffAnonNetwork(recipe)
    if isinstance(recipe, PaperRecipe) and recipe.parts:
        return PaperNetwork(recipe, recipe.parts)
    raise ValueError("the recipe lacks the sizes of its pretrained parts")


def load_converter(
    options: DiffAnonOptions, weights: Path, vocoder: Path
) -> Converter | PaperConverter:
    recipe, network = load_weights(weights, KIND, Recipe, _build)
    if isinstance(recipe, PaperRecipe) and isinstance(network, PaperNetwork):
        return PaperConverter(options, recipe, network)
    assert isinstance(recipe, DiffAnonRecipe) and isinstance(network, DiffAnonNetwork)
    return Converter(options, recipe, network, vocoder)
