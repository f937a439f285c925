"""The trainer that `anonkit train easy` finds."""

from pathlib import Path

import anonkit
from anonkit_easy.recipe import KIND, CompactParts, EasyRecipe


class EasyTrainer(anonkit.Trainer[EasyRecipe]):
    """EASY's speaker encoder and residual vector quantizer."""

    name = KIND
    options_class = EasyRecipe
    recipes = anonkit.CONFIGS / "recipes" / name

    def train(self, corpus: anonkit.Corpus, folder: Path, device: str) -> Path:
        from anonkit_easy.compact import training as compact
        from anonkit_easy.paper import training as paper
        from anonkit_neural.training.distributed import training_device
        from anonkit_neural.training.features import count_speakers

        place = training_device(device)
        pool = min(self.recipe.pool, count_speakers(corpus))
        recipe = self.recipe.model_copy(update={"pool": pool})
        if isinstance(recipe.parts, CompactParts):
            return compact.train(recipe, recipe.parts, corpus, folder, place)
        return paper.train(recipe, recipe.parts, corpus, folder, place)
