"""Recognizers that label each frame of wav2vec2 with a character. They cannot detect language."""

from __future__ import annotations

import json
from abc import abstractmethod
from itertools import groupby
from typing import TYPE_CHECKING

from pydantic import Field

from anonkit import AnonkitError, Options, Recognizer, Transcript, Word
from anonkit.evaluation import RATE
from anonkit.interfaces import OptionsT
from anonkit_models.runtime import loading, single_thread, timed_pieces
from anonkit_models.sources import SPEECHBRAIN_RECOGNIZER, WAV2VEC2
from anonkit_models.speechbrain_models import require_speechbrain

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    import torch

    from anonkit import Samples

_LONGEST = 60
"""Seconds that the network takes at once."""
_ENGLISH = frozenset({"en"})


def decode_ctc(
    path: Sequence[int], characters: Mapping[int, str], start: float, step: float
) -> Iterator[Word]:
    """Turn the best label of each frame into words. Labels that `characters` lacks are blanks."""
    runs = [list(frames) for label, frames in groupby(range(len(path)), path.__getitem__)]
    letters = [(characters[path[run[0]]], run) for run in runs if path[run[0]] in characters]
    for is_space, group in groupby(letters, lambda letter: letter[0].isspace()):
        if not is_space:
            texts, frames = zip(*group, strict=True)
            first, last = frames[0][0], frames[-1][-1]
            yield Word("".join(texts), start + first * step, start + (last + 1) * step)


class CtcRecognizer(Recognizer[OptionsT]):
    _characters: Mapping[int, str]
    _stride: int
    """Samples in a frame."""

    @abstractmethod
    def _logits(self, samples: Samples) -> torch.Tensor:
        """Return (1, frames, labels)."""

    @single_thread()
    def transcribe(self, samples: Samples, language: str | None = None) -> Transcript:
        if language and self.languages and language not in self.languages:
            raise AnonkitError(f"{self.label} cannot transcribe the language '{language}'")
        words: list[Word] = []
        for start, part in timed_pieces(samples, _LONGEST):
            path = self._logits(part)[0].argmax(-1).tolist()
            words += decode_ctc(path, self._characters, start, self._stride / RATE)
        return Transcript(tuple(words), language)


class Wav2Vec2Options(Options):
    source: str = Field(WAV2VEC2, description="A hub id or a folder.")


class Wav2Vec2Recognizer(CtcRecognizer[Wav2Vec2Options]):
    """wav2vec2 for English. It has no language model to guess words that are hard to hear."""

    name = "wav2vec2"
    options_class = Wav2Vec2Options

    def __init__(self, options: Wav2Vec2Options, device: str = "cpu") -> None:
        from transformers import Wav2Vec2ForCTC

        from anonkit_models.pretrained import PretrainedWav2Vec2

        super().__init__(options, device)
        self._network = PretrainedWav2Vec2(options.source, device, Wav2Vec2ForCTC, ["vocab.json"])
        files, config = self._network.files, self._network.model.config
        self.label, self.version, self.encoder = files.name, files.version, files.name
        self.languages = _ENGLISH if files.name == WAV2VEC2 else None
        self._stride = config.inputs_to_logits_ratio
        with loading(options.source, "wav2vec2"):
            self._characters = {
                label: token.replace("|", " ")
                for token, label in json.loads((files.path / "vocab.json").read_bytes()).items()
                if label != config.pad_token_id and not token.startswith(("<", "["))
            }

    def _logits(self, samples: Samples) -> torch.Tensor:
        logits: torch.Tensor = self._network.model(self._network.inputs(samples)).logits
        return logits


class SpeechBrainOptions(Options):
    source: str = Field(SPEECHBRAIN_RECOGNIZER, description="A hub id or a folder.")


class SpeechBrainRecognizer(CtcRecognizer[SpeechBrainOptions]):
    """SpeechBrain's wav2vec2 for English, which VoicePrivacy 2024 uses."""

    name = "speechbrain"
    options_class = SpeechBrainOptions

    def __init__(self, options: SpeechBrainOptions, device: str = "cpu") -> None:
        super().__init__(options, device)
        require_speechbrain()
        from anonkit_models.speechbrain_models.wav2vec2 import FineTunedWav2Vec2

        with loading(options.source, "SpeechBrain's wav2vec2 CTC recognizer"):
            self._network = FineTunedWav2Vec2(options.source, "asr.ckpt", "tokenizer.ckpt", device)
            self._head = self._network.ctc_head()
            blank = int(self._network.settings.get("blank_index", 0))
        files = self._network.files
        self.label, self.version, self.encoder = files.name, files.version, files.name
        self.languages = _ENGLISH if files.name == SPEECHBRAIN_RECOGNIZER else None
        self._stride = self._network.config.inputs_to_logits_ratio
        self._characters = {n: text for n, text in self._network.labels.items() if n != blank}

    def _logits(self, samples: Samples) -> torch.Tensor:
        logits: torch.Tensor = self._head(self._network.encode(samples))
        return logits
