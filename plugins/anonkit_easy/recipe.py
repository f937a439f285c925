"""EASY's recipe. Importing this does not import torch."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

import anonkit
from anonkit.utils.options import read_options
from anonkit_neural.compact import config
from anonkit_neural.settings import (
    Positive,
    PretrainedPart,
    Schedule,
    TokenizerConfig,
    Weight,
)

KIND = "easy"
LAYERS = 8
SHIPPED = Path(__file__).with_name("compact.safetensors")
COMPACT_CHANNELS = [
    config.PHONE_WIDTH,
    config.DETAIL_WIDTH,
    config.STYLE_WIDTH,
    config.CONTOUR_WIDTH,
]


class Codebook(anonkit.Options):
    channels: tuple[NonNegativeInt, Positive]
    """The stretch of the residual that this layer quantizes, as start and end."""
    size: int = Field(ge=2)
    stride: Positive | Literal["clip"] = 1
    """Steps that share one code."""


class LossWeights(anonkit.Options):
    reconstruction: Weight = 45
    commitment: Weight = 1
    speaker: Weight = 1
    semantic: Weight = 1
    emotion: Weight = 1
    reversal: Weight = 1
    """Scales the reversed gradient of both adversaries."""


class CompactParts(anonkit.Options):
    """The compact encoder and decoder, frozen."""

    kind: Literal["compact"] = "compact"
    adapter_width: Positive
    model: config.ModelSize = config.ModelSize()
    started_from: str | None = None
    """A digest of the weights that training began with. It fills this in, and `model`."""

    @property
    def channels(self) -> int:
        return sum(COMPACT_CHANNELS)


class EmotionTeacherSize(anonkit.Options):
    width: int = Field(gt=0, multiple_of=16)
    heads: Positive
    prenet_depth: Positive
    depth: Positive
    classes: int = Field(ge=2)


class WaveParts(anonkit.Options):
    """A waveform in and out, with pretrained teachers and discriminators."""

    kind: Literal["wave"] = "wave"
    autoencoder: TokenizerConfig
    speaker_hidden: int = Field(gt=0, multiple_of=2)
    semantic: PretrainedPart
    semantic_layer: Positive
    emotion: PretrainedPart
    emotion_size: EmotionTeacherSize
    critic_width: Positive
    matching_weight: Weight

    @property
    def channels(self) -> int:
        return self.autoencoder.dimension


class EasyRecipe(anonkit.Options):
    format: int = Field(1, ge=1, le=2, exclude_if=lambda number: number == 1)
    parts: CompactParts | WaveParts = Field(discriminator="kind")
    quantizer: tuple[Codebook, ...] = Field(min_length=LAYERS, max_length=LAYERS)
    speaker_width: Positive = config.SPEAKER_WIDTH
    tokens: int = Field(len(config.PHONES), ge=2)
    pool: int = Field(64, ge=2)
    losses: LossWeights = LossWeights()
    start_from: Path | None = Field(None, exclude=True)
    start_only: tuple[str, ...] = ("",)
    """Prefixes of the tensors that are taken from `start_from`."""
    rates: dict[str, Weight] = Field(default_factory=dict)
    """Multipliers of the learning rate, by prefix of a parameter's name."""
    schedule: Schedule

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, values: Any) -> Any:
        """Keep the losses and the schedule of a format-1 compact recipe."""
        parts = values.get("parts") if isinstance(values, dict) else None
        if not (isinstance(parts, dict) and parts.get("kind") == "mel"):
            return values
        warnings.warn(
            "this recipe's networks are of format 1, which is no longer trained; "
            "using the built-in compact recipe with its losses and schedule",
            stacklevel=2,
        )
        built_in = read_options(cls, anonkit.CONFIGS / "recipes" / KIND / "compact.yaml")
        return dict(built_in) | {
            key: values[key] for key in ("losses", "schedule") if key in values
        }

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        fixed = config.SPEAKER_WIDTH, len(config.PHONES)
        if self.parts.kind == "compact" and (self.speaker_width, self.tokens) != fixed:
            raise ValueError("the compact model decides speaker_width and tokens: leave them out")
        for start, end in (layer.channels for layer in self.quantizer):
            if not start < end <= self.parts.channels:
                raise ValueError(
                    f"quantizer channels [{start}, {end}] do not lie within the encoder's "
                    f"{self.parts.channels}"
                )
        return self
