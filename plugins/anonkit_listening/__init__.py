"""The models of `anonkit check` and `anonkit diarize`: a speech detector and bench's judges."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import anonkit
from anonkit.interfaces import Listener
from anonkit_evaluators.words import normalize

if TYPE_CHECKING:
    from anonkit.evaluation import Array


class ListenerOptions(anonkit.Options):
    speaker_model: str | None = None
    recognizer: Literal["wav2vec2", "whisper", "none"] = "wav2vec2"


class StandardListener(Listener[ListenerOptions]):
    """Silero's speech detector, with the benchmark's speaker models and recognizers."""

    name = "standard"
    options_class = ListenerOptions

    def __init__(self, options: ListenerOptions) -> None:
        super().__init__(options)
        self._detector = anonkit.load_model("vad")
        self._embedder = anonkit.load_model("embedder", options.speaker_model)
        self._recognizer = None
        self.warnings = self._embedder.warnings
        self.models["Speech detector"] = self._detector.label
        self.models["Speaker model"] = self._embedder.label
        if options.recognizer != "none":
            self._recognizer = anonkit.load_model("recognizer", options.recognizer)
            self.models["Recognizer"] = self._recognizer.label

    def speech(self, samples: anonkit.Samples) -> Array:
        return self._detector.detect(samples)

    def voice(self, samples: anonkit.Samples) -> Array:
        return self._embedder.embed(samples)

    def words(self, samples: anonkit.Samples) -> list[str] | None:
        if not self._recognizer:
            return None
        return normalize(self._recognizer.transcribe(samples).text).split()


@anonkit.hookimpl
def anonkit_listeners() -> list[type[StandardListener]]:
    return [StandardListener]
