"""The `words` evaluator: word and character error rates."""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from anonkit.evaluation import Evaluation, Evaluator, Figure, Measure, NotRun, resampled_ratio
from anonkit_evaluators.hub import require_speechbrain
from anonkit_evaluators.options import WAV2VEC2, Thinned
from anonkit_evaluators.runtime import pieces

if TYPE_CHECKING:
    from collections.abc import Sequence

    from anonkit import Samples
    from anonkit.evaluation import Array, Clip, Study
    from anonkit_evaluators.recognizers import Recognizer

WER = Measure(key="wer", label="WER %", better="lower")
CER = Measure(key="cer", label="CER %", better="lower", table="More utility")


def normalize(text: str) -> str:
    """Upper case without punctuation, which leaves LibriSpeech's transcripts as they are."""
    text = unicodedata.normalize("NFKC", text).upper().replace("\u2019", "'")
    kept = (c if c == "'" or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return " ".join("".join(kept).split())


def count_errors(reference: str, heard: str) -> tuple[int, int, int, int]:
    """Return word edits, words, character edits and characters."""
    import jiwer

    words, characters = (
        edits.substitutions + edits.deletions + edits.insertions
        for edits in (
            jiwer.process_words(reference, heard),
            jiwer.process_characters(reference, heard),
        )
    )
    return words, len(reference.split()), characters, len(reference)


class WordsOptions(Thinned):
    judge: Literal["wav2vec2", "whisper", "speechbrain"] = Field(
        "wav2vec2", description="The recognizer: wav2vec2, whisper or speechbrain."
    )
    model: str | None = Field(None, description="A hub id or a folder, in place of the default.")


class Words(Evaluator[WordsOptions]):
    """Word and character error rates of a speech recognizer."""

    name = "words"
    options_class = WordsOptions
    headlines = (WER,)

    def __init__(self, options: WordsOptions, device: str = "cpu") -> None:
        super().__init__(options, device)
        self._recognizer = _load(options, device)
        self.judges = [self._recognizer.judge]

    def evaluate(self, study: Study) -> Evaluation:
        clips = self.options.clips(study)
        untranscribed = [clip for clip in clips if clip.text is None]
        guessed = dict(zip(untranscribed, self._hear(study, untranscribed), strict=True))
        references = {clip: guessed.get(clip, normalize(clip.text or "")) for clip in clips}
        clips = [clip for clip in clips if references[clip]]
        if not clips:
            raise NotRun("the original speech holds no words")
        heard = self._hear(study, study.anonymized(clips))
        counts = np.array([*map(count_errors, map(references.__getitem__, clips), heard)]).T
        detail = ""
        if guessed:
            detail = (
                f"against the recognizer's transcript of the original in {len(guessed)} of "
                f"{len(references)} utterances"
            )
        return Evaluation(
            figures=(
                Figure.of(WER, 100 * resampled_ratio(study, clips, counts[0], counts[1]), detail),
                Figure.of(CER, 100 * resampled_ratio(study, clips, counts[2], counts[3]), detail),
            )
        )

    def _hear(self, study: Study, clips: Sequence[Clip]) -> list[str]:
        def transcribe(samples: Samples) -> Array:
            parts = pieces(samples, self._recognizer.longest)
            return np.array(" ".join(map(self._recognizer.transcribe, parts)))

        return [normalize(str(text)) for text in study.measure(self.judges[0], transcribe, clips)]


def _load(options: WordsOptions, device: str) -> Recognizer:
    if options.judge == "speechbrain":
        require_speechbrain()
        from anonkit_evaluators.speechbrain_models.wav2vec2 import CtcRecognizer

        return CtcRecognizer(options.model or "speechbrain/asr-wav2vec2-librispeech", device)
    from anonkit_evaluators import recognizers

    if options.judge == "whisper":
        return recognizers.Whisper(options.model or "openai/whisper-small", device)
    return recognizers.Wav2Vec2(options.model or WAV2VEC2, device)
