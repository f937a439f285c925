"""DiffAnon's recipes, and the trainer that `anonkit train diffanon` finds."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator, model_validator

import anonkit
from anonkit_neural.settings import (
    HubModel,
    Positive,
    Pretrained,
    Schedule,
    StackSize,
    TokenizerConfig,
    Weight,
)


class Recipe(anonkit.Options):
    """Either kind of recipe. One that names a `codec` is of the paper's kind."""

    @model_validator(mode="wrap")
    @classmethod
    def _choose(cls, values: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        if cls is not Recipe or not isinstance(values, dict):
            return validate(values)
        return (PaperRecipe if "codec" in values else DiffAnonRecipe).model_validate(values)


class Steadying(anonkit.Options):
    pairs: int = Field(ge=8)
    weight: Weight
    schedule: Schedule


class DiffAnonRecipe(Recipe):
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


class ProsodyConfig(anonkit.Options):
    """The keys of a masked prosody model's config, with its package's defaults."""

    n_layers: Positive = 8
    n_heads: Positive = 2
    kernel_size: Positive = 7
    filter_size: Positive = 256
    bins: Positive = 128
    pitch_min: Weight = 50
    pitch_max: Weight = 300
    energy_min: Weight = 0
    energy_max: Weight = 0.2

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.filter_size % self.n_heads:
            raise ValueError("filter_size must be a multiple of n_heads")
        if self.pitch_max <= self.pitch_min or self.energy_max <= self.energy_min:
            raise ValueError("each maximum must be above its minimum")
        return self


class Parts(anonkit.Options):
    """What the pretrained parts turned out to be."""

    codec: TokenizerConfig
    prosody: ProsodyConfig
    digest: str


class PaperRecipe(Recipe):
    codec: Pretrained
    prosody: Pretrained
    prosody_layer: int = Field(ge=0)
    speaker: Pretrained
    blocks: Positive
    kernel: Positive
    sampling_steps: int = Field(ge=1, le=1000)
    pool: int = Field(ge=2)
    schedule: Schedule
    parts: Parts | None = None
    """Filled in by training."""

    @field_validator("kernel")
    @classmethod
    def _is_odd(cls, kernel: int) -> int:
        if kernel % 2 == 0:
            raise ValueError("should be odd")
        return kernel


class DiffAnonTrainer(anonkit.Trainer[DiffAnonRecipe | PaperRecipe]):
    """DiffAnon's content bottleneck, denoisers and pool of voices."""

    name = "diffanon"
    options_class = Recipe
    recipes = anonkit.CONFIGS / "recipes" / name

    def train(self, corpus: anonkit.Corpus, folder: Path, device: str) -> Path:
        from anonkit_diffanon import training
        from anonkit_diffanon.paper import training as paper

        if isinstance(self.recipe, PaperRecipe):
            return paper.train(self.recipe, corpus, folder, device)
        return training.train(self.recipe, corpus, folder, device)
