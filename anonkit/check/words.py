"""Which words an output has lost, by a recognizer that knows the language."""

import re
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any

import jiwer
import soxr

from anonkit.errors import AnonkitError
from anonkit.evaluation import RATE
from anonkit.interfaces import Recognizer, Samples, Transcript, Word
from anonkit.registry import load_model

_ENGLISH, _MULTILINGUAL, _DETECTOR = "wav2vec2", "whisper", "whisper:base"
"""wav2vec2 costs a fraction of Whisper, and has no language model that would repair lost words."""


@dataclass(frozen=True)
class WordLoss:
    """The result for one piece of speech. With a `problem`, its words could not be compared."""

    language: str | None = None
    count: int = 0
    lost: tuple[Word, ...] = ()
    problem: str | None = None


class WordChecker:
    """With `auto`, the language of each piece picks a recognizer, which is loaded on first use."""

    def __init__(self, recognizer: str = "auto", language: str | None = None) -> None:
        if language and not re.fullmatch("[a-z]{2,3}", language):
            raise AnonkitError(f"the language must be a code such as en or fr, not '{language}'")
        self._choice, self._language = recognizer, language
        self._loaded: dict[str, Recognizer[Any] | str] = {}
        self._lock = Lock()
        self._languages: dict[str, set[str]] = {}
        self.warnings: set[str] = set()
        if recognizer != "auto" or language:
            model = self._recognizer(language)
            if not _knows(model, language):
                raise AnonkitError(f"{model.label} cannot transcribe the language '{language}'")
        else:
            self._load(_DETECTOR)

    @property
    def labels(self) -> dict[str, str]:
        """For reports: the models that have run, and on which languages."""
        used = [
            f"{label} ({', '.join(sorted(codes))})" if codes else label
            for label, codes in sorted(self._languages.items())
        ]
        labels = {"Recognizer": " and ".join(used)} if used else {}
        if isinstance(detector := self._loaded.get(_DETECTOR), Recognizer):
            labels["Language detector"] = detector.label
        return labels

    def compare(self, original: Samples, output: Samples) -> WordLoss:
        """Both are transcribed in the language of the original."""
        language = self._language or self._detect_language(original)
        try:
            model = self._recognizer(language)
        except AnonkitError as error:
            return WordLoss(language, problem=f"the words cannot be compared ({error})")
        if not _knows(model, language):
            self.warnings.add(
                f"Some speech is in the language '{language}', which {model.label} does not know, "
                "so its words were not compared. Leave out --recognizer, or give --language."
            )
            return WordLoss(language)
        transcript = model.transcribe(original, language)
        language = language or transcript.language
        self._languages.setdefault(model.label, set()).update(filter(None, [language]))
        if not (before := _normalized(transcript)):
            return WordLoss(language)
        lost = lost_words(before, _normalized(model.transcribe(output, language)))
        if len(lost) > len(before) / 2:
            # In noise the recognizer guesses. Count only words that survive a harmless change.
            slower = model.transcribe(soxr.resample(original, RATE, 1.05 * RATE), language)
            guessed = lost_words(before, _normalized(slower))
            before = [word for word in before if word not in guessed]
        return WordLoss(language, len(before), tuple(word for word in lost if word in before))

    def _recognizer(self, language: str | None) -> Recognizer[Any]:
        if self._choice != "auto":
            return self._load(self._choice)
        return self._load(_ENGLISH if language == "en" else _MULTILINGUAL)

    def _detect_language(self, samples: Samples) -> str | None:
        """Return None where the recognizer needs no help, or no detector can be loaded."""
        if self._choice != "auto" and len(self._recognizer(None).languages or ()) != 1:
            return None
        try:
            detected = self._load(_DETECTOR).detect_language(samples)
        except AnonkitError as error:
            self.warnings.add(f"The language could not be detected, and may not suit: {error}.")
            return None
        return detected[0] if detected else None

    def _load(self, name: str) -> Recognizer[Any]:
        """A failure is remembered, so that a download is not tried again for every piece."""
        with self._lock:
            if name not in self._loaded:
                try:
                    self._loaded[name] = loaded = load_model("recognizer", name)
                    self.warnings.update(loaded.warnings)
                except AnonkitError as error:
                    self._loaded[name] = str(error)
        if isinstance(model := self._loaded[name], str):
            raise AnonkitError(model)
        return model


def lost_words(before: list[Word], after: list[Word]) -> tuple[Word, ...]:
    """Return the words that were dropped or replaced."""
    old, new = (" ".join(word.text for word in words) for words in (before, after))
    edits = (edit for edit in jiwer.process_words(old, new).alignments[0] if edit.type != "equal")
    return tuple(word for edit in edits for word in before[edit.ref_start_idx : edit.ref_end_idx])


def _knows(model: Recognizer[Any], language: str | None) -> bool:
    return not language or not model.languages or language in model.languages


def _normalized(transcript: Transcript) -> list[Word]:
    """Return the words in upper case, without the punctuation around them."""
    return [
        replace(word, text=text)
        for word in transcript.words
        for text in re.findall(r"\w(?:\S*\w)?", word.text.upper())
    ]
