"""Settings that recipes and methods share. Importing them does not import torch."""

from typing import Annotated, Literal

from pydantic import Field

from anonkit import Options

Positive = Annotated[int, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Precision = Literal["auto", "bfloat16", "float32"]


class HubModel(Options):
    """A Whisper model with 80 mel bands, at one revision."""

    repo: str = "openai/whisper-base"
    revision: str = "e37978b90ca9030d5170a5c07aadb050351a65bb"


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
    precision: Precision = Field("auto", exclude=True)
    """Not saved, so that it is no part of what tells one run from another."""
