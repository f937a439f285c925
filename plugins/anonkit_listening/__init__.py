"""The models of `anonkit check` and `anonkit diarize`: a speech detector and bench's judges."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from pydantic import Field

import anonkit
from anonkit.interfaces import Listener
from anonkit_evaluators.hub import Unavailable
from anonkit_evaluators.options import WAV2VEC2
from anonkit_evaluators.runtime import pieces
from anonkit_evaluators.speakers import CHOICES, load_speaker_model
from anonkit_evaluators.words import normalize
from anonkit_listening.detector import SpeechDetector

if TYPE_CHECKING:
    from anonkit.evaluation import Array
    from anonkit_evaluators.recognizers import Recognizer
    from anonkit_evaluators.speakers.model import SpeakerModel


class ListenerOptions(anonkit.Options):
    speaker_model: str | None = Field(default=None, description=f"One of {CHOICES}.")
    recognizer: Literal["wav2vec2", "whisper", "none"] = "wav2vec2"


class StandardListener(Listener[ListenerOptions]):
    """Silero's speech detector, with the benchmark's speaker models and recognizers."""

    name = "standard"
    options_class = ListenerOptions

    def __init__(self, options: ListenerOptions) -> None:
        super().__init__(options)
        self._detector = SpeechDetector()
        self._speaker_model = self._load_speaker_model()
        self._recognizer = self._load_recognizer()
        self.models["Speech detector"] = self._detector.name
        self.models["Speaker model"] = self._speaker_model.judge.name
        if self._recognizer:
            self.models["Recognizer"] = self._recognizer.judge.name

    def speech(self, samples: anonkit.Samples) -> Array:
        return self._detector.detect(samples)

    def voice(self, samples: anonkit.Samples) -> Array:
        return self._speaker_model.embed(self._speaker_model.describe(samples))

    def words(self, samples: anonkit.Samples) -> list[str] | None:
        if not self._recognizer:
            return None
        parts = pieces(samples, self._recognizer.longest)
        return normalize(" ".join(map(self._recognizer.transcribe, parts))).split()

    def _load_speaker_model(self) -> SpeakerModel:
        """Only the default may be absent: a model that the user named is required."""
        if self.options.speaker_model:
            return load_speaker_model(self.options.speaker_model, "cpu")
        try:
            return load_speaker_model("campplus", "cpu")
        except Unavailable as error:
            self.warnings.append(
                f"The strong speaker model, CAM++, did not run: {error}. The built-in model took "
                "its place, and tells voices apart less well."
            )
            return load_speaker_model("builtin", "cpu")

    def _load_recognizer(self) -> Recognizer | None:
        if self.options.recognizer == "none":
            return None
        from anonkit_evaluators import recognizers

        if self.options.recognizer == "whisper":
            return recognizers.Whisper("openai/whisper-small", "cpu")
        return recognizers.Wav2Vec2(WAV2VEC2, "cpu")


@anonkit.hookimpl
def anonkit_listeners() -> list[type[StandardListener]]:
    return [StandardListener]
