"""The options of the `diffanon` method. Importing this does not import torch."""

from typing import Any, Literal

from pydantic import Field, model_validator

from anonkit_neural.options import NeuralOptions

PRESETS: dict[str, dict[str, float]] = {
    "private": {"w_pro": 0, "detail": 0, "w_dur": 0, "w_src": 1.5},
    "balanced": {},
    "expressive": {"w_pro": 1, "detail": 1, "emphasis": 2},
}


class DiffAnonOptions(NeuralOptions):
    preset: Literal["private", "balanced", "expressive"] = Field(
        default="balanced",
        description="Sets the options below that you leave out. private hides the speaker best "
        "and replaces the rhythm; expressive keeps the most words and emotion.",
    )
    w_pro: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="Classifier-free guidance toward the source's intonation, loudness and style. "
        "0 hides the speaker best, 1 keeps the most emotion.",
    )
    detail: float = Field(
        default=0.95,
        ge=0,
        le=1,
        description="How much acoustic detail survives beside the phones. Noise replaces the rest. "
        "0 hides the speaker best, 1 keeps the most words.",
    )
    emphasis: float = Field(
        default=3,
        ge=0,
        le=5,
        description="Amplifies the style, since the decoder understates emotion. 1 adds nothing.",
    )
    w_dur: float = Field(
        default=1,
        ge=0,
        le=1,
        description="How much of the source's rhythm survives. 1 keeps lips in sync; "
        "0 replaces tempo and pauses. The length never changes.",
    )
    w_src: float = Field(
        default=0,
        ge=0,
        le=5,
        description="Guidance away from what is left of the source's voice, at some cost in "
        "emotion. It fades out as --w-pro nears 1.",
    )
    w_spk: float = Field(
        default=0,
        ge=0,
        le=5,
        description="Guidance toward the pseudo-voice, at a high cost in clarity and emotion. "
        "It fades out as --w-pro nears 1.",
    )
    steps: int = Field(
        default=1,
        ge=1,
        le=1000,
        description="Sampling steps. Time grows with them. "
        "A paper checkpoint brings its own default.",
    )

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, values: Any) -> Any:
        if isinstance(values, dict):
            return PRESETS.get(str(values.get("preset")), {}) | values
        return values
