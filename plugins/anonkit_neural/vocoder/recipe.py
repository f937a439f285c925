"""The vocoder's recipe, and where its shipped weights are."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field

import anonkit
from anonkit_neural.settings import Positive, Schedule, Share, StackSize, Weight

SHIPPED = Path(__file__).with_name("compact.safetensors")
SHIPPED_CAUSAL = Path(__file__).with_name("causal.safetensors")


class VocoderRecipe(anonkit.Options):
    network: StackSize
    causal: bool = Field(False, exclude_if=lambda causal: not causal)
    """Whether the network reads no frame ahead, as live speech needs."""
    distill: bool = Field(False, exclude_if=lambda distill: not distill)
    """Whether to imitate `start_from`, or else the shipped vocoder, with no other loss."""
    critic_width: Positive = 32
    """The width of the discriminators."""
    spectral_weight: Weight = 15
    matching_weight: Weight = 2
    rebuilt_frames: Path | None = Field(None, exclude=True)
    """Compact DiffAnon weights, or their training folder, to generate some of the frames."""
    rebuilt_share: Share = 0.5
    start_from: Path | None = Field(None, exclude=True)
    schedule: Schedule
