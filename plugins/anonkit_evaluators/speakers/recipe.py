"""The `speaker-model` trainer and its recipe. Importing it does not import torch."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from anonkit import CONFIGS, Options, Trainer
from anonkit_neural.settings import HubModel, Positive

if TYPE_CHECKING:
    from anonkit import Corpus

KIND = "speaker-model"
SHIPPED = Path(__file__).with_name("builtin.safetensors")


class SpeakerRecipe(Options):
    encoder: HubModel = HubModel()
    layers: Positive = Field(description="How many of the encoder's first layers are pooled.")
    size: Positive = Field(description="Width of the speaker vector.")
    ridge: float = Field(gt=0)
    clips: Positive = Field(description="Most clips of each speaker at each speed.")
    clip_seconds: float = Field(ge=1, le=30)
    speeds: tuple[float, ...] = Field(min_length=1)
    room_share: float = Field(ge=0, le=1, description="Share of clips put in a simulated room.")
    seed: int = Field(0, ge=0)


class FittedRecipe(SpeakerRecipe):
    """What a weights file says of itself."""

    width: Positive


class SpeakerTrainer(Trainer[SpeakerRecipe]):
    """Fits the benchmark's built-in speaker model."""

    name = KIND
    options_class = SpeakerRecipe
    recipes = CONFIGS / "recipes" / name

    def train(self, corpus: Corpus, folder: Path, device: str) -> Path:
        from anonkit_evaluators.speakers.training import train

        return train(self.recipe, corpus, folder, device)
