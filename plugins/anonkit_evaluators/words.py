"""The `words` evaluator: word and character error rates."""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from anonkit import load_model
from anonkit.evaluation import Evaluation, Evaluator, Figure, Measure, NotRun, resampled_ratio
from anonkit_evaluators.judges import judge_of, with_precision
from anonkit_evaluators.options import BFLOAT16, SubsetOptions

if TYPE_CHECKING:
    from collections.abc import Sequence

    from anonkit.evaluation import Clip, Study

WER = Measure(key="wer", label="WER %", better="lower")
CER = Measure(key="cer", label="CER %", better="lower", table="More utility")


def normalize(text: str) -> str:
    """Upper case without punctuation, which leaves LibriSpeech's transcripts as they are."""
    text = unicodedata.normalize("NFKC", text).upper().replace("\u2019", "'")
    kept = (c if c == "'" or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return " ".join("".join(kept).split())


def count_errors(reference: str, hypothesis: str) -> tuple[int, int, int, int]:
    """Return word edits, words, character edits and characters."""
    import jiwer

    words, characters = (
        edits.substitutions + edits.deletions + edits.insertions
        for edits in (
            jiwer.process_words(reference, hypothesis),
            jiwer.process_characters(reference, hypothesis),
        )
    )
    return words, len(reference.split()), characters, len(reference)


class WordsOptions(SubsetOptions):
    judge: str = Field(
        "wav2vec2", description="The recognizer: wav2vec2, whisper, speechbrain, or a plugin's."
    )
    model: str | None = Field(None, description="A hub id or a folder, in place of the default.")
    bfloat16: bool = Field(False, description=BFLOAT16)


class Words(Evaluator[WordsOptions]):
    """Word and character error rates of a speech recognizer."""

    name = "words"
    options_class = WordsOptions
    headlines = (WER,)

    def __init__(self, options: WordsOptions, device: str = "cpu") -> None:
        super().__init__(options, device)
        source = {"source": options.model} if options.model else {}
        recognizer = load_model("recognizer", options.judge, device, **source)
        judge, self._recognize = with_precision(
            judge_of(recognizer),
            lambda samples: np.array(recognizer.transcribe(samples).text),
            options.bfloat16,
        )
        self.judges, self.warnings = [judge], recognizer.warnings

    def evaluate(self, study: Study) -> Evaluation:
        clips = self.options.clips(study)
        untranscribed = [clip for clip in clips if clip.text is None]
        recognized = dict(zip(untranscribed, self._transcribe(study, untranscribed), strict=True))
        references = {clip: recognized.get(clip, normalize(clip.text or "")) for clip in clips}
        clips = [clip for clip in clips if references[clip]]
        if not clips:
            raise NotRun("the original speech holds no words")
        hypotheses = self._transcribe(study, study.anonymized(clips))
        counts = np.array([*map(count_errors, map(references.__getitem__, clips), hypotheses)]).T
        detail = ""
        if recognized:
            detail = (
                f"against the recognizer's transcript of the original in {len(recognized)} of "
                f"{len(references)} utterances"
            )
        return Evaluation(
            figures=(
                Figure.of(WER, 100 * resampled_ratio(study, clips, counts[0], counts[1]), detail),
                Figure.of(CER, 100 * resampled_ratio(study, clips, counts[2], counts[3]), detail),
            )
        )

    def _transcribe(self, study: Study, clips: Sequence[Clip]) -> list[str]:
        texts = study.measure(self.judges[0], self._recognize, clips)
        return [normalize(str(text)) for text in texts]
