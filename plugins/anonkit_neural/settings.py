"""Settings that recipes and methods share. Importing them does not import torch."""

import math
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator

from anonkit import Options

Positive = Annotated[int, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Precision = Literal["auto", "bfloat16", "float32"]


class HubModel(Options):
    """A Whisper model with 80 mel bands, at one revision."""

    repo: str = "openai/whisper-base"
    revision: str = "e37978b90ca9030d5170a5c07aadb050351a65bb"


class PretrainedPart(Options):
    """Where a model's files are: in a local `folder`, or else in a `repo` on Hugging Face."""

    repo: str | None = None
    revision: str = "main"
    folder: Path | None = Field(None, exclude=True)
    config: str | None = None
    weights: str


class TokenizerConfig(Options):
    """The keys of a SpeechTokenizer's config. The defaults are the published sizes."""

    n_filters: Positive = 64
    strides: tuple[Positive, ...] = (8, 5, 4, 2)
    dimension: int = Field(1024, ge=4, multiple_of=4)
    semantic_dimension: Positive = 768
    bidirectional: bool = True
    dilation_base: Positive = 2
    residual_kernel_size: Positive = 3
    n_residual_layers: Positive = 1
    lstm_layers: int = Field(2, ge=0)
    activation: Literal["ELU", "Snake"] = "ELU"
    """The package would build any class of `torch.nn` that this named."""
    codebook_size: Positive = 1024
    n_q: Positive = 8
    sample_rate: Literal[16000] = 16000

    @field_validator("strides")
    @classmethod
    def _make_one_step(cls, strides: tuple[int, ...]) -> tuple[int, ...]:
        if math.prod(strides) != 320:
            raise ValueError("their product must be 320, for 50 steps a second")
        return strides


class StackSize(Options):
    width: Positive
    depth: Positive


class Schedule(Options):
    """Training ends after `steps`, or after `minutes` if that comes first."""

    steps: Positive
    minutes: Annotated[float, Field(gt=0)] | None = None
    batch: Positive
    crop_seconds: float = Field(ge=0.2, le=20)
    learning_rate: float = Field(gt=0)
    betas: tuple[Share, Share] = (0.9, 0.99)
    weight_decay: Weight = 0.01
    average: Share = 0.999
    checkpoint_every: Positive = 500
    validation_share: float = Field(0.02, gt=0, le=0.5)
    emotion_weight: Weight = 1
    seed: int = Field(0, ge=0)
    muon: bool = False
    """Whether Muon, in place of AdamW, trains the hidden matrices."""
    precision: Precision = Field("auto", exclude=True)
    """Not saved, so that it is no part of what tells one run from another."""
