"""The `diffanon` method and its options. Importing it does not import torch."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

import anonkit
from anonkit_neural.versions import files_version
from anonkit_neural.vocoder import recipe as vocoder

if TYPE_CHECKING:
    import numpy as np

SHIPPED = Path(__file__).with_name("compact.safetensors")


class DiffAnonOptions(anonkit.Options):
    w_pro: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="How much of the source's intonation and emphasis survives. "
        "0 hides the speaker best, 1 keeps the most emotion.",
    )
    w_dur: float = Field(
        default=1,
        ge=0,
        le=1,
        description="How much of the source's rhythm survives. 1 keeps lips in sync; "
        "0 replaces tempo and pauses. The length never changes.",
    )
    w_src: float = Field(
        default=1.5,
        ge=0,
        le=5,
        description="Push away from what is left of the source's voice, at some cost in clarity. "
        "It fades out as --w-pro nears 1. A paper checkpoint's default is 0.",
    )
    w_spk: float = Field(
        default=0,
        ge=0,
        le=5,
        description="Exaggerate the pseudo-voice, at a high cost in clarity and emotion. "
        "It fades out as --w-pro nears 1.",
    )
    room: float = Field(
        default=1,
        ge=0,
        le=1,
        description="Loudness of new background noise beside the source's, at --w-pro 1. "
        "It tells loud speech from soft. 0 adds none, and is a paper checkpoint's default.",
    )
    steps: int = Field(
        default=1,
        ge=1,
        le=1000,
        description="Sampling steps. Time grows with them. "
        "A paper checkpoint brings its own default.",
    )
    checkpoint: Path | None = Field(
        default=None,
        description="Weights from `anonkit train diffanon`, in place of the shipped ones.",
    )
    vocoder: Path | None = Field(
        default=None,
        description="Weights from `anonkit train vocoder`, in place of the shipped ones.",
    )
    device: str = Field(default="cpu", description="Where to run: cpu, cuda or cuda:N.")


class DiffAnon(anonkit.Anonymizer[DiffAnonOptions]):
    """Regenerates the speech in a new voice by diffusion, keeping as much prosody as you choose."""

    name = "diffanon"
    options_class = DiffAnonOptions

    def __init__(self, options: DiffAnonOptions) -> None:
        from anonkit_diffanon.loading import load_converter

        self._files = options.checkpoint or SHIPPED, options.vocoder or vocoder.SHIPPED
        self._converter = load_converter(options, *self._files)
        super().__init__(self._converter.options)
        self.encoders = self._converter.encoders

    @property
    def version(self) -> str:
        return files_version(self._files)

    def anonymize(self, samples: anonkit.Samples, rng: np.random.Generator) -> anonkit.Samples:
        return self._converter.convert(samples, rng)
