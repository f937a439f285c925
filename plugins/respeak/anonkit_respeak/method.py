"""The method and its options. Importing it loads no model and no heavy library."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

import anonkit

if TYPE_CHECKING:
    import numpy as np


class RespeakOptions(anonkit.Options):
    whisper: str = Field(
        default="openai/whisper-base.en",
        description="The Whisper model that transcribes: a size, a hub id or a folder. "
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
        from anonkit_models.runtime import load_onnxruntime

        load_onnxruntime()  # Before Piper imports it with its telemetry on.
        from anonkit_respeak.donor import Donor
        from anonkit_respeak.donor_files import find_donor

        super().__init__(options)
        donors = [find_donor(name.strip()) for name in options.donors.split(",")]
        self._donors = [Donor(donor.path) for donor in donors]
        self._recognizer = anonkit.load_model(
            "recognizer", "whisper", source=options.whisper, short_context=True
        )
        self._vad = anonkit.load_model("vad", "silero", margin=0)
        versions = [self._recognizer.version, self._vad.version, *(d.version for d in donors)]
        self._version = "-".join(versions)
        self.encoders = (self._recognizer.label,)

    @property
    def version(self) -> str:
        return self._version

    def anonymize(self, samples: anonkit.Samples, rng: np.random.Generator) -> anonkit.Samples:
        from anonkit_respeak.timeline import arrange, find_phrases
        from anonkit_respeak.transcription import transcribe_phrases
        from anonkit_respeak.voice import Voice

        voice = Voice.draw(self._donors, rng)
        spans = find_phrases(self._vad.detect(samples), self.options.shortest_pause)
        texts = transcribe_phrases(self._recognizer, samples, spans)
        # From here on, nothing is known of the source but its text, its spans and its length.
        return arrange(texts, spans, len(samples), voice.synthesize)
