"""DiffAnon's recipes. Importing this does not import torch."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator, model_validator

import anonkit
from anonkit_neural.compact.config import EncoderRecipe, ModelSize
from anonkit_neural.settings import (
    Positive,
    PretrainedPart,
    Schedule,
    TokenizerConfig,
    Weight,
)

KIND = "diffanon"


class Recipe(anonkit.Options):
    """Either kind of recipe. One that names a `codec` is of the paper's kind."""

    @model_validator(mode="wrap")
    @classmethod
    def _choose(cls, values: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        if cls is not Recipe or not isinstance(values, dict):
            return validate(values)
        if "codec" in values:
            return PaperRecipe.model_validate(values)
        return CompactRecipe.model_validate(_migrate(values) if "bottleneck" in values else values)


class LossWeights(anonkit.Options):
    mel: Weight = 1
    f0: Weight = 0.3
    perceptual: Weight = 0.4
    phones: Weight = 0.05
    style_cycle: Weight = 0.02
    emotion: Weight = 0.05
    speaker_covariance: Weight = 0.1


class CompactRecipe(Recipe):
    format: int = Field(2, ge=2, le=2)
    start_from: Path | None = Field(None, exclude=True)
    """Weights to train on from. They decide `model`, and the `encoder` stage is skipped."""
    started_from: str | None = None
    """A digest of those weights. Training fills this in."""
    encoder: EncoderRecipe | None = None
    """Without this stage or `start_from`, training starts from the shipped weights."""
    model: ModelSize = ModelSize()
    pool: int | None = Field(None, ge=2)
    """How many of the corpus's speakers make the pool. Without it, the pool stays as it is."""
    train_style: bool = True
    probe_share: float = Field(0.25, gt=0, le=1)
    losses: LossWeights = LossWeights()
    schedule: Schedule


def _migrate(old: dict[str, Any]) -> dict[str, Any]:
    """Keep a format-1 recipe's pool, schedule and perceptual weight."""
    warnings.warn(
        "this recipe's network sizes are of format 1, which is no longer trained; "
        "fine-tuning the shipped weights with its pool and schedule",
        stacklevel=2,
    )
    kept = {key: old[key] for key in ("pool", "schedule") if key in old}
    return kept | {"losses": {"perceptual": old.get("perceptual_weight", 0)}}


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
    codec: PretrainedPart
    prosody: PretrainedPart
    prosody_layer: int = Field(ge=0)
    speaker: PretrainedPart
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
