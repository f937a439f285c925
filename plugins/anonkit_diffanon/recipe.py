"""DiffAnon's recipe, and the trainer that `anonkit train diffanon` finds."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field

import anonkit
from anonkit_neural.settings import HubModel, Positive, Schedule, StackSize, Weight


class Steadying(anonkit.Options):
    pairs: int = Field(ge=8)
    weight: Weight
    schedule: Schedule


class DiffAnonRecipe(anonkit.Options):
    encoder: HubModel = HubModel()
    encoder_width: Positive = 512
    views: Positive
    content: StackSize
    bottleneck: Positive
    bottleneck_noise: Weight
    speaker_width: Positive
    speaker_noise: Weight
    trunk: StackSize
    pitch_denoiser: StackSize
    mel_denoiser: StackSize
    emotions: tuple[str, ...] = ()
    perceptual_weight: Weight
    pool: int = Field(ge=2)
    schedule: Schedule
    steadying: Steadying | None = None


class DiffAnonTrainer(anonkit.Trainer[DiffAnonRecipe]):
    """DiffAnon's content bottleneck, denoisers and pool of voices."""

    name = "diffanon"
    options_class = DiffAnonRecipe
    recipes = Path(__file__).with_name("recipes")

    def train(self, corpus: anonkit.Corpus, folder: Path, device: str) -> Path:
        from anonkit_diffanon.training import train

        return train(self.recipe, corpus, folder, device)
