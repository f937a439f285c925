"""Whisper, run by faster-whisper."""

import copy
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import Field

from anonkit import AnonkitError, Options, Recognizer, Samples, Transcript, Word
from anonkit.evaluation import RATE
from anonkit.utils.hub import find_folder
from anonkit.utils.parallel import default_workers
from anonkit_models.recognizers.conversion import WHISPER_FILES, converted
from anonkit_models.runtime import loading, pieces, timed_pieces
from anonkit_models.sources import REVISIONS

_SIZE = r"(tiny|base|small|medium)(\.en)?|large(-v\d)?(-turbo)?"
_WITHOUT_SPACES = {"ja", "lo", "my", "th", "yue", "zh"}
_HOP = 160
_MIN_CONTEXT, _PADDING, _FULL_CONTEXT = 8 * RATE, 2 * RATE, 30 * RATE
_MIN_LOGPROB = -0.6
"""The mean log probability of tokens below which a short context is not trusted."""


class WhisperOptions(Options):
    source: str = Field(
        "openai/whisper-small", description="A size such as tiny or base.en, a hub id or a folder."
    )
    short_context: bool = Field(
        False, description="Try short speech without padding it to 30 s first, which is faster."
    )


class WhisperRecognizer(Recognizer[WhisperOptions]):
    """OpenAI's Whisper: about 100 languages, which it detects."""

    name = "whisper"
    options_class = WhisperOptions

    def __init__(self, options: WhisperOptions, device: str = "cpu") -> None:
        from faster_whisper import WhisperModel

        super().__init__(options, device)
        prefix = "openai/whisper-" if re.fullmatch(_SIZE, options.source) else ""
        files = find_folder(prefix + options.source, WHISPER_FILES, REVISIONS)
        self.label, self.version, self.encoder = files.name, f"int8-{files.version}", files.name
        kind, _, index = device.partition(":")
        with loading(options.source, f"Whisper on {device}"):
            self._model = WhisperModel(
                str(converted(files)),
                kind,
                int(index or 0),
                compute_type="int8" if kind == "cpu" else "auto",
                cpu_threads=1,
                num_workers=default_workers(),
            )
        self.languages: frozenset[str] = frozenset(self._model.supported_languages)

    def transcribe(self, samples: Samples, language: str | None = None) -> Transcript:
        if language and language not in self.languages:
            raise AnonkitError(f"{self.label} cannot transcribe the language '{language}'")
        words, seconds = [], len(samples) / RATE
        votes: Counter[str] = Counter()
        for start, part in timed_pieces(samples):
            if not part.any():  # Whisper invents words for digital silence.
                continue
            segment, detected = self._transcribe_piece(part, language)
            for word in whole_words(segment.words if segment else (), detected):
                first, last = (min(start + time, seconds) for time in (word.start, word.end))
                words.append(Word(word.text, first, last))
                votes[detected] += 1
        if votes and self._model.model.is_multilingual:
            language = votes.most_common(1)[0][0]
        return Transcript(tuple(words), language)

    def detect_language(self, samples: Samples) -> tuple[str, float] | None:
        """Only the first piece, of at most 30 seconds, is used."""
        if not self._model.model.is_multilingual:
            return None
        language, probability, _ = self._model.detect_language(pieces(samples)[0])
        return language, probability

    def _transcribe_piece(self, samples: Samples, language: str | None) -> tuple[Any, str]:
        """Whisper was trained on 30 s. On less it is faster, but now and then repeats itself."""
        context = max(_MIN_CONTEXT, len(samples) + _PADDING)
        if self.options.short_context and context < _FULL_CONTEXT:
            model = copy.copy(self._model)  # It shares the network.
            model.encode = lambda mel: self._model.encode(mel[..., : context // _HOP])
            padded = np.pad(samples, (0, context - len(samples)))
            # Twenty tokens a second end a loop early.
            segment, detected = _decode(model, padded, language, min(440, 20 * context // RATE))
            if segment and segment.avg_logprob > _MIN_LOGPROB and not repeats(segment.text):
                return segment, detected
        return _decode(self._model, samples, language)


def _decode(
    model: Any, samples: Samples, language: str | None, max_tokens: int | None = None
) -> tuple[Any, str]:
    """Greedy decoding, which gives the same text every time."""
    segments, info = model.transcribe(
        samples,
        language,
        beam_size=1,
        temperature=0,
        max_new_tokens=max_tokens,
        without_timestamps=True,
        word_timestamps=True,
    )
    # The first segment covers the piece. A second would be made of the silence after its last word.
    return next(segments, None), info.language


def whole_words(parts: Iterable[Any], language: str) -> list[Word]:
    """faster-whisper starts a new word at a punctuation mark, as in "1,000" and "well-known"."""
    words: list[Word] = []
    for part in parts:
        text, start = part.word.strip(), float(part.start)
        if words and not part.word.startswith(" ") and language not in _WITHOUT_SPACES:
            previous = words.pop()
            text, start = previous.text + text, previous.start
        words.append(Word(text, start, float(part.end)))
    return words


def repeats(text: str) -> bool:
    """Tell whether the ending, or any four words in a row, came before."""
    words = re.findall(r"[\w']+", text.casefold())
    pairs = list(pairwise(words))
    fours = [tuple(words[at : at + 4]) for at in range(len(words) - 3)]
    echoes = bool(pairs) and (pairs[-1] in pairs[:-1] or words[-1] == words[-2])
    return echoes or len(set(fours)) < len(fours)
