"""The method and its options. Importing it loads no model and no heavy library."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from pydantic import Field

import anonkit

if TYPE_CHECKING:
    import numpy as np

_REVISION = 1
"""Rises with any change to the code that changes the audio."""


class RespeakOptions(anonkit.Options):
    whisper: str = Field(
        default="openai/whisper-base.en",
        description="The Whisper model that transcribes: a hub id or a folder. "
        "A larger one mishears less and is slower.",
    )
    donors: str = Field(
        default="en_US-ljspeech-medium,en_US-john-medium",
        description="The English Piper voices that pseudo-voices are made from, with commas "
        "between: names in rhasspy/piper-voices, or .onnx files.",
    )
    shortest_pause: float = Field(
        default=0.5,
        ge=0.2,
        le=20,
        description="Seconds of silence that end a phrase. "
        "More keeps less of the speaker's timing, and lets words drift further from their place.",
    )


class Respeak(anonkit.Anonymizer[RespeakOptions]):
    """Transcribes English speech and has a synthetic voice say it, keeping only the words."""

    name = "respeak"
    options_class = RespeakOptions

    def __init__(self, options: RespeakOptions) -> None:
        # Unless told before it loads, ONNX Runtime reports its use to Microsoft.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        from anonkit_respeak import models
        from anonkit_respeak.detector import Detector
        from anonkit_respeak.donor import Donor
        from anonkit_respeak.recognizer import Recognizer

        super().__init__(options)
        donors = [models.find_donor(name.strip()) for name in options.donors.split(",")]
        whisper = models.find_whisper(options.whisper)
        self._donors = [Donor(donor.path) for donor in donors]
        self._recognizer = Recognizer(whisper)
        self._detector = Detector()
        self._version = "-".join([str(_REVISION), *(m.version[:8] for m in (whisper, *donors))])
        self.encoders = (whisper.name,)

    @property
    def version(self) -> str:
        return self._version

    def anonymize(self, samples: anonkit.Samples, rng: np.random.Generator) -> anonkit.Samples:
        from anonkit_respeak.timeline import arrange, find_phrases
        from anonkit_respeak.voice import Voice

        voice = Voice.draw(self._donors, rng)
        spans = find_phrases(self._detector.detect(samples), self.options.shortest_pause)
        texts = self._recognizer.transcribe(samples, spans)
        # From here on, nothing is known of the source but its text, its spans and its length.
        return arrange(texts, spans, len(samples), voice.say)
