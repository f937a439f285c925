"""Make weights from `anonkit train` the shipped ones.

    python scripts/ship_weights.py runs/mine/diffanon.safetensors

EASY ships without the model that it shares with DiffAnon, so train and ship it after DiffAnon.
"""

import sys
from pathlib import Path

import torch

from anonkit_easy import recipe as easy
from anonkit_neural.compact import config
from anonkit_neural.vocoder import recipe as vocoder
from anonkit_neural.vocoder.network import load_vocoder
from anonkit_neural.weights import read_weights, save_weights


def ship(path: Path) -> Path:
    weights = read_weights(path, "diffanon", "easy", "vocoder")
    if weights.kind == "vocoder":
        recipe = weights.parse_recipe(vocoder.VocoderRecipe)
        target = vocoder.SHIPPED_CAUSAL if recipe.causal else vocoder.SHIPPED
        save_weights(target, weights.kind, recipe, load_vocoder(path), quantize=True)
        return target
    if weights.kind == "easy":
        for name, shared in read_weights(config.SHIPPED, "diffanon").tensors.items():
            if not torch.allclose(weights.tensors.pop(f"model.{name}"), shared):
                sys.exit(f"{path}: was not trained on the shipped DiffAnon weights")
    target = easy.SHIPPED if weights.kind == "easy" else config.SHIPPED
    weights._replace(path=target).save()
    return target


if __name__ == "__main__":
    print(ship(Path(sys.argv[1])))
