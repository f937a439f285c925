"""EASY's recipe, and the trainer that `anonkit train easy` finds."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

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

KIND = "easy"
LAYERS = 8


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


class MelParts(anonkit.Options):
    """Whisper's features in; pitch and mel frames out, for the shared vocoder."""

    kind: Literal["mel"] = "mel"
    encoder: HubModel = HubModel()
    encoder_width: Positive = 512
    views: Positive
    content_channels: Positive
    manner_channels: Positive
    contour_channels: int = Field(ge=2)
    speaker_hidden: Positive
    content: StackSize
    contours: StackSize
    trunk: StackSize
    pitch: StackSize
    mel: StackSize
    calm_emotion: str = "neu"
    """The label that the teacher gives to clips which have none."""
    listener: HubModel | None = None
    """The encoder of the perceptual loss."""

    @property
    def channels(self) -> int:
        return self.content_channels + self.manner_channels + self.contour_channels


class EmotionTeacherSize(anonkit.Options):
    width: int = Field(gt=0, multiple_of=16)
    heads: Positive
    prenet_depth: Positive
    depth: Positive
    classes: int = Field(ge=2)


class WaveParts(anonkit.Options):
    """A waveform in and out, with pretrained teachers and critics."""

    kind: Literal["wave"] = "wave"
    autoencoder: TokenizerConfig
    speaker_hidden: int = Field(gt=0, multiple_of=2)
    semantic: Pretrained
    semantic_layer: Positive
    emotion: Pretrained
    emotion_size: EmotionTeacherSize
    critic_width: Positive
    matching_weight: Weight

    @property
    def channels(self) -> int:
        return self.autoencoder.dimension


class EasyRecipe(anonkit.Options):
    parts: MelParts | WaveParts = Field(discriminator="kind")
    quantizer: tuple[Codebook, ...] = Field(min_length=LAYERS, max_length=LAYERS)
    speaker_width: Positive
    tokens: int = Field(ge=2)
    pool: int = Field(ge=2)
    losses: LossWeights = LossWeights()
    start_from: Path | None = Field(None, exclude=True)
    start_only: tuple[str, ...] = ("",)
    """Prefixes of the tensors that are taken from `start_from`."""
    rates: dict[str, Weight] = Field(default_factory=dict)
    """Multipliers of the learning rate, by prefix of a parameter's name."""
    schedule: Schedule

    @model_validator(mode="after")
    def _channels_exist(self) -> Self:
        for start, end in (layer.channels for layer in self.quantizer):
            if not start < end <= self.parts.channels:
                raise ValueError(
                    f"quantizer channels [{start}, {end}] do not lie within the encoder's "
                    f"{self.parts.channels}"
                )
        return self


class EasyTrainer(anonkit.Trainer[EasyRecipe]):
    """EASY's encoders, quantizer, decoder and pool of voices."""

    name = "easy"
    options_class = EasyRecipe
    recipes = anonkit.CONFIGS / "recipes" / name

    def train(self, corpus: anonkit.Corpus, folder: Path, device: str) -> Path:
        from anonkit_easy.mel import training as mel
        from anonkit_easy.wave import training as wave
        from anonkit_neural.training.features import count_speakers
        from anonkit_neural.training.team import training_device

        place = training_device(device)
        pool = min(self.recipe.pool, count_speakers(corpus))
        recipe = self.recipe.model_copy(update={"pool": pool})
        if isinstance(recipe.parts, MelParts):
            return mel.train(recipe, recipe.parts, corpus, folder, place)
        return wave.train(recipe, recipe.parts, corpus, folder, place)
