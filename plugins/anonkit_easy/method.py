"""The `easy` method, its options and its codes. Importing it does not import torch."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

import anonkit
from anonkit_easy.recipe import LAYERS
from anonkit_neural.versions import files_version
from anonkit_neural.vocoder import recipe as vocoder

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SHIPPED = Path(__file__).with_name("compact.safetensors")


class EasyOptions(anonkit.Options):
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
        default=3,
        ge=0,
        le=5,
        description="How much a marked emotion is amplified, since the decoder understates it. "
        "1 leaves it as it is coded.",
    )
    w_src: float = Field(
        default=1.5,
        ge=0,
        le=5,
        description="Push away from what is left of the source's voice, at some cost in clarity.",
    )
    room: float = Field(
        default=1,
        ge=0,
        le=1,
        description="Loudness of new background noise beside the source's, from 2 layers up. "
        "It tells loud speech from soft. 0 adds none.",
    )
    checkpoint: Path | None = Field(
        default=None, description="Weights from `anonkit train easy`, in place of the shipped ones."
    )
    vocoder: Path | None = Field(
        default=None,
        description="Weights from `anonkit train vocoder`, in place of the shipped ones.",
    )
    device: str = Field(default="cpu", description="Where to run: cpu, cuda or cuda:N.")


@dataclass(frozen=True)
class Codes:
    """A clip, taken apart. It identifies its speaker as the recording does."""

    layers: tuple[NDArray[np.int64], ...]
    speaker: NDArray[np.float32] = field(repr=False)
    level: float
    length: int
    """In samples."""


class Easy(anonkit.Anonymizer[EasyOptions]):
    """Takes speech apart into speaker, words and emotion, and rebuilds it with a new speaker."""

    name = "easy"
    options_class = EasyOptions

    def __init__(self, options: EasyOptions) -> None:
        from anonkit_easy.converter import Converter

        super().__init__(options)
        self._files = options.checkpoint or SHIPPED, options.vocoder or vocoder.SHIPPED
        self._converter = Converter(options, *self._files)
        self.encoders = self._converter.encoders

    @property
    def version(self) -> str:
        return files_version(self._files)

    def anonymize(self, samples: anonkit.Samples, rng: np.random.Generator) -> anonkit.Samples:
        return self._converter.convert(samples, rng)

    def encode(self, samples: anonkit.Samples) -> Codes:
        """Take apart one channel at 16 kHz, of at most 30 seconds."""
        return self._converter.encode(samples)

    def decode(
        self,
        codes: Codes,
        rng: np.random.Generator,
        speaker: NDArray[np.float32] | None = None,
        layers: Iterable[int] | None = None,
    ) -> anonkit.Samples:
        """Say `codes` in the pseudo-voice that `rng` picks, unless a `speaker` vector is given.

        `layers` names those to use, from 1 to 8. Otherwise the options decide.
        """
        return self._converter.decode(codes, rng, speaker, layers)
