"""The trainer that `anonkit train diffanon` finds."""

from pathlib import Path

import anonkit
from anonkit_diffanon.recipe import KIND, CompactRecipe, PaperRecipe, Recipe


class DiffAnonTrainer(anonkit.Trainer[CompactRecipe | PaperRecipe]):
    """DiffAnon's encoder, denoisers and pool of voices."""

    name = KIND
    options_class = Recipe
    recipes = anonkit.CONFIGS / "recipes" / name

    def train(self, corpus: anonkit.Corpus, folder: Path, device: str) -> Path:
        from anonkit_diffanon.compact import training as compact
        from anonkit_diffanon.paper import training as paper

        if isinstance(self.recipe, PaperRecipe):
            return paper.train(self.recipe, corpus, folder, device)
        return compact.train(self.recipe, corpus, folder, device)
