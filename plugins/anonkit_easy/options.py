"""The options of the `easy` method, and its codes. Importing this does not import torch."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import Field

from anonkit_easy.recipe import LAYERS
from anonkit_neural.options import NeuralOptions

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class EasyOptions(NeuralOptions):
    layers: int = Field(
        default=4,
        ge=1,
        le=LAYERS,
        description="Quantizer layers to keep. 1 hides the speaker best, 8 keeps the most emotion.",
    )
    alpha: float = Field(
        default=0.8,
        ge=0,
        le=1,
        description="The pseudo-voice's share of blended training voices. The rest is drawn at "
        "random, which gives more varied and less clean voices.",
    )
    emphasis: float = Field(
        default=2,
        ge=0,
        le=5,
        description="Amplifies the style, since the decoder understates emotion. 1 adds nothing.",
    )
    w_src: float = Field(
        default=0.5,
        ge=0,
        le=5,
        description="Guidance away from what is left of the source's voice. It costs emotion.",
    )


@dataclass(frozen=True)
class Codes:
    """An encoded clip. It identifies its speaker as the recording does."""

    layers: tuple[NDArray[np.int64], ...]
    speaker: NDArray[np.float32] = field(repr=False)
    level: float
    length: int
    """In samples."""
