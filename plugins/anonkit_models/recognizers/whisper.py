"""Whisper, run by faster-whisper."""

import re
from itertools import islice

from pydantic import Field

from anonkit import AnonkitError, Options, Recognizer, Samples, Transcript, Word
from anonkit.evaluation import RATE
from anonkit.utils.hub import find_folder
from anonkit.utils.parallel import default_workers
from anonkit_models.recognizers.conversion import WHISPER_FILES, converted
from anonkit_models.runtime import loading, pieces, timed_pieces
from anonkit_models.sources import REVISIONS

_SIZE = r"(tiny|base|small|medium)(\.en)?|large(-v\d)?(-turbo)?"


class WhisperOptions(Options):
    source: str = Field(
        "openai/whisper-small", description="A size such as tiny or base.en, a hub id or a folder."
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
        spoken: dict[str, int] = {}
        for start, part in timed_pieces(samples):
            if not part.any():  # Whisper invents words for digital silence.
                continue
            # Greedy decoding gives the same text every time.
            segments, info = self._model.transcribe(
                part,
                language,
                beam_size=1,
                temperature=0,
                without_timestamps=True,
                word_timestamps=True,
            )
            # The first segment covers the piece. A second would be decoded from the silence that
            # follows the last word.
            found = [word for segment in islice(segments, 1) for word in segment.words]
            spoken[info.language] = spoken.get(info.language, 0) + len(found)
            for word in found:
                first, last = (min(start + float(t), seconds) for t in (word.start, word.end))
                words.append(Word(word.word.strip(), first, last))
        if not language and words and self._model.model.is_multilingual:
            language = max(spoken, key=spoken.__getitem__)
        return Transcript(tuple(words), language)

    def detect_language(self, samples: Samples) -> tuple[str, float] | None:
        """Only the first piece, of at most 30 seconds, is used."""
        if not self._model.model.is_multilingual:
            return None
        language, probability, _ = self._model.detect_language(pieces(samples)[0])
        return language, probability
