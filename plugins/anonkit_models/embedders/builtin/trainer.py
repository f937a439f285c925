"""The `speaker-model` trainer. Importing it does not import torch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from anonkit import CONFIGS, Trainer
from anonkit_models.embedders.builtin.recipe import KIND, SpeakerRecipe

if TYPE_CHECKING:
    from pathlib import Path

    from anonkit import Corpus


class SpeakerTrainer(Trainer[SpeakerRecipe]):
    """Fits the built-in speaker model."""

    name = KIND
    options_class = SpeakerRecipe
    recipes = CONFIGS / "recipes" / name

    def train(self, corpus: Corpus, folder: Path, device: str) -> Path:
        from anonkit_models.embedders.builtin.training import train

        return train(self.recipe, corpus, folder, device)
