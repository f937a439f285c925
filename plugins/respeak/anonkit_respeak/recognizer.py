"""What is said in each phrase, according to Whisper."""

import os
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from anonkit import AnonkitError, Samples
from anonkit_respeak.conversion import converted
from anonkit_respeak.models import Model
from anonkit_respeak.spectrum import HOP, Spectrum
from anonkit_respeak.text import outside_loops, repeats
from anonkit_respeak.timeline import RATE, Span

_STEP = 2 * HOP
"""Samples in a step of the encoder."""
_MARGIN = round(0.25 * RATE)
"""Heard on either side of a phrase, since the detector is late for soft sounds."""
_FULL_CONTEXT = 30 * RATE
_LEAST_CONTEXT, _PADDING = 8 * RATE, 2 * RATE
_TOKENS_A_SECOND, _SPARE_TOKENS = 10, 10
_DOUBTFUL, _UNLIKELY = -0.6, -1.0
"""Mean log probabilities of tokens."""
_NO_SPEECH = 0.6


class _Hearing(NamedTuple):
    encoded: Any
    tokens: list[int]
    score: float
    no_speech: float
    ended: bool


class _Word(NamedTuple):
    text: str
    first_token: int


class Recognizer:
    def __init__(self, whisper: Model) -> None:
        try:
            self._tokenizer = Tokenizer.from_file(str(whisper.path / "tokenizer.json"))
            self._model = ctranslate2.models.Whisper(
                str(converted(whisper)),
                compute_type="int8",
                inter_threads=os.cpu_count() or 1,
                intra_threads=1,
            )
        except Exception as error:
            raise AnonkitError(f"{whisper.name}: cannot be loaded as Whisper: {error}") from error
        self._spectrum = Spectrum(self._model.n_mels)
        task = ["<|en|>", "<|transcribe|>"] if self._model.is_multilingual else []
        self._start = [self._tokenizer.token_to_id(t) for t in ["<|startoftranscript|>", *task]]
        self._prompt = [*self._start, self._tokenizer.token_to_id("<|notimestamps|>")]

    def transcribe(self, samples: Samples, spans: Sequence[Span]) -> list[str]:
        """Return a text for each span. They are heard together, without the pauses between."""
        if not spans:
            return []
        middles = [(a.stop + b.start) // 2 for a, b in pairwise(spans)]
        pieces = [
            samples[max(low, span.start - _MARGIN) : min(high, span.stop + _MARGIN)]
            for span, low, high in zip(spans, [0, *middles], [*middles, len(samples)], strict=True)
        ]
        speech = np.concatenate(pieces)
        hearing = self._hear(speech, max(_LEAST_CONTEXT, len(speech) + _PADDING))
        if self._is_doubtful(hearing):
            hearing = self._hear(speech, _FULL_CONTEXT)
        if not hearing.tokens or (hearing.no_speech > _NO_SPEECH and hearing.score < _UNLIKELY):
            return [""] * len(spans)
        owners = self._owners(hearing, [len(piece) for piece in pieces])
        words = self._words(hearing.tokens)
        texts = [""] * len(spans)
        for position in outside_loops([word.text for word in words]):
            texts[owners[words[position].first_token]] += words[position].text
        return texts

    def _hear(self, speech: Samples, context: int) -> _Hearing:
        mel = self._spectrum.of(np.pad(speech, (0, min(context, _FULL_CONTEXT) - len(speech))))
        encoded = self._model.encode(ctranslate2.StorageView.from_array(mel))
        most = _SPARE_TOKENS + _TOKENS_A_SECOND * len(speech) // RATE
        (result,) = self._model.generate(
            encoded,
            [self._prompt],
            beam_size=1,
            max_length=2 * most,  # Half of it is set aside for a prompt.
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        return _Hearing(
            encoded, tokens, result.scores[0], result.no_speech_prob, len(tokens) < most
        )

    def _is_doubtful(self, hearing: _Hearing) -> bool:
        """Whisper was trained on 30 s. On less it is faster, but now and then repeats itself."""
        words = [word.text for word in self._words(hearing.tokens)]
        return repeats(words) or not hearing.ended or hearing.score < _DOUBTFUL

    def _words(self, tokens: list[int]) -> list[_Word]:
        decode = self._tokenizer.decode
        starts = [i for i, token in enumerate(tokens) if not i or decode([token]).startswith(" ")]
        stops = [*starts, len(tokens)][1:]
        return [_Word(decode(tokens[a:b]), a) for a, b in zip(starts, stops, strict=True)]

    def _owners(self, hearing: _Hearing, lengths: Sequence[int]) -> list[int]:
        """Tell for each token which of the joined pieces the decoder attends to."""
        if len(lengths) == 1:
            return [0] * len(hearing.tokens)
        (result,) = self._model.align(
            hearing.encoded, self._start, [hearing.tokens], sum(lengths) // HOP
        )
        tokens, steps = np.array(result.alignments).T
        times = [_STEP * np.median(steps[tokens == i]) for i in range(len(hearing.tokens))]
        return [int(owner) for owner in np.searchsorted(np.cumsum(lengths)[:-1], times)]
