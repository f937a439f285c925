"""The trainer that `anonkit train vocoder` finds."""

from pathlib import Path

import anonkit
from anonkit_neural.vocoder.recipe import VocoderRecipe


class VocoderTrainer(anonkit.Trainer[VocoderRecipe]):
    """The vocoder that turns generated mel frames and pitch into a waveform."""

    name = "vocoder"
    options_class = VocoderRecipe
    recipes = anonkit.CONFIGS / "recipes" / name

    def train(self, corpus: anonkit.Corpus, folder: Path, device: str) -> Path:
        from anonkit_neural.vocoder.training import train

        return train(self.recipe, corpus, folder, device)
