"""The recipe of the built-in speaker model."""

from pydantic import Field

from anonkit import Options
from anonkit_neural.settings import HubModel, Positive

KIND = "speaker-model"


class SpeakerRecipe(Options):
    encoder: HubModel = HubModel()
    layers: Positive = Field(description="How many of the encoder's first layers are pooled.")
    size: Positive = Field(description="Width of the speaker embedding.")
    ridge: float = Field(gt=0)
    clips: Positive = Field(description="Most clips of each speaker at each speed.")
    clip_seconds: float = Field(ge=1, le=30)
    speeds: tuple[float, ...] = Field(min_length=1)
    room_share: float = Field(ge=0, le=1, description="Share of clips put in a simulated room.")
    seed: int = Field(0, ge=0)


class FittedRecipe(SpeakerRecipe):
    """The recipe as it is stored in a weights file."""

    width: Positive
