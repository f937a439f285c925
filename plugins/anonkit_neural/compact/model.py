"""The whole compact model: the encoder, its heads, the decoder and the training speakers."""

from pathlib import Path
from typing import NamedTuple

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from anonkit import AnonkitError
from anonkit_neural import spectra
from anonkit_neural.compact import config, prosody
from anonkit_neural.compact.decoder import Decoder
from anonkit_neural.compact.detail import DetailEncoder
from anonkit_neural.compact.encoder import SpeechEncoder
from anonkit_neural.layers import unit_power, unpadded
from anonkit_neural.pitch import F0Track
from anonkit_neural.voices import VoicePool
from anonkit_neural.weights import Weights, read_weights


class Analysis(NamedTuple):
    """What the encoder finds in speech. Each tensor is (batch, steps, channels)."""

    states: list[Tensor]
    phone_logits: Tensor
    speech: Tensor
    """The probability that a step is not silence."""
    detail: Tensor
    """What the phones leave out of the sound, at about unit power."""
    style: Tensor
    contours: Tensor


class CompactModel(nn.Module):
    speaker_ids: Tensor
    """A hash of each training speaker's name, by which further training finds the embedding."""
    speaker_f0: Tensor
    in_pool: Tensor

    def __init__(self, size: config.ModelSize) -> None:
        super().__init__()
        self.size = size
        self.encoder = SpeechEncoder(size.encoder)
        self.detail = DetailEncoder(size.encoder.width)
        self.style = prosody.StyleEncoder(size.encoder.width)
        self.emotion = nn.Linear(config.STYLE_WIDTH, len(config.EMOTIONS))
        self.decoder = Decoder(size)
        self.speakers = nn.Parameter(torch.zeros(size.speakers, config.SPEAKER_WIDTH))
        self.register_buffer("speaker_ids", torch.zeros(size.speakers, dtype=torch.long))
        self.register_buffer("speaker_f0", torch.zeros(size.speakers))
        self.register_buffer("in_pool", torch.zeros(size.speakers, dtype=torch.bool))

    def pool(self) -> VoicePool:
        return VoicePool(unit_power(self.speakers[self.in_pool]), self.speaker_f0[self.in_pool])

    def analyze(
        self,
        samples: Tensor,
        f0: F0Track,
        live: Tensor,
        mask: Tensor | None = None,
        mel: Tensor | None = None,
    ) -> Analysis:
        """Analyze normalized audio. Training gives augmented `mel` frames in place of its own."""
        states = self.encoder(spectra.log_mel(samples) if mel is None else mel, live, mask)
        logits = self.encoder.phones(states[-1], live)
        phones = unpadded(logits.softmax(-1), mask)
        speech = phones[..., 1:].sum(-1, keepdim=True)
        detail = self.detail(states[-1], phones, live)
        style = self.style(states, speech, live)
        contours = prosody.contours(samples, f0, speech, live)
        return Analysis(states, logits, speech, detail, style, contours)


class _SizedRecipe(BaseModel):
    model: config.ModelSize


def read_model_weights(path: Path) -> Weights:
    """The compact model's part of a DiffAnon or an EASY weights file."""
    weights = read_weights(path, "diffanon", "easy")
    tensors = weights.tensors
    if weights.kind == "easy":
        tensors = {
            n.removeprefix("model."): x for n, x in tensors.items() if n.startswith("model.")
        }
    if "speaker_ids" not in tensors:
        raise AnonkitError(
            f"{path}: training can go on only from compact weights of format 2; "
            "these still work with --checkpoint"
        )
    return weights._replace(tensors=tensors)


def load_model(path: Path) -> CompactModel:
    """In float32 and frozen, for use in training."""
    weights = read_model_weights(path)
    return weights.load(lambda: CompactModel(weights.parse_recipe(_SizedRecipe).model))
