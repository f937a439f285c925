"""The options of the `privacy` evaluator, and the names that its parts share."""

from typing import Literal, TypeAlias, get_args

from pydantic import Field

from anonkit import Options
from anonkit.evaluation import Measure
from anonkit_evaluators.options import EMBEDDERS

LOWEST_EER = Measure(key="eer", label="Lowest EER %", better="higher")
POOLED_EER = Measure(key="eer.pooled", label="EER %, 10 pooled", better="higher")
FINE_TUNED = "fine-tuned"
VOICEPRIVACY_ATTACKER = "ECAPA from scratch"

AttackKind: TypeAlias = Literal[
    "ignorant", "lazy-informed", "semi-informed", "one-voice", "prosody-only"
]


class EcapaRecipe(Options):
    """The defaults are those of VoicePrivacy 2024."""

    channels: int = Field(512, ge=8, multiple_of=8)
    epochs: int = Field(10, ge=1)
    batch: int = Field(256, ge=2)
    crop_seconds: float = Field(3, ge=0.5)
    rising_steps: int = Field(65000, ge=1, description="Steps until the learning rate is 0.01.")


class PrivacyOptions(Options):
    models: tuple[str, ...] = Field(
        ("campplus", "builtin"), min_length=1, description=f"Speaker models: {EMBEDDERS}."
    )
    attacks: tuple[AttackKind, ...] = Field(
        get_args(AttackKind), min_length=1, description="The attacks on anonymized speech."
    )
    one_voice: bool = Field(True, description="Also attack speech that is all in one voice.")
    fine_tune_steps: int = Field(
        200, ge=0, description="Steps of fine-tuning CAM++ on anonymized speech; 0 for none."
    )
    train_ecapa: EcapaRecipe | None = Field(
        None, description="Also train SpeechBrain's ECAPA from scratch on anonymized speech."
    )
