"""The vocoder's recipe, and the trainer that `anonkit train vocoder` finds."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field

import anonkit
from anonkit_neural.settings import Positive, Schedule, Share, StackSize, Weight

SHIPPED = Path(__file__).with_name("compact.safetensors")


class VocoderRecipe(anonkit.Options):
    network: StackSize
    critic_width: Positive
    spectral_weight: Weight
    matching_weight: Weight
    rebuilt_frames: Path | None = Field(None, exclude=True)
    """The training folder of a method that was trained on the same data."""
    rebuilt_share: Share = 0.5
    start_from: Path | None = Field(None, exclude=True)
    schedule: Schedule


class VocoderTrainer(anonkit.Trainer[VocoderRecipe]):
    """The vocoder that turns generated mel frames and pitch into a waveform."""

    name = "vocoder"
    options_class = VocoderRecipe
    recipes = anonkit.CONFIGS / "recipes" / name

    def train(self, corpus: anonkit.Corpus, folder: Path, device: str) -> Path:
        from anonkit_neural.vocoder.training import train

        return train(self.recipe, corpus, folder, device)
