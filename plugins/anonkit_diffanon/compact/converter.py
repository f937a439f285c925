"""Clips through the compact model: analysis, sampling, vocoder."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from anonkit.utils.batching import DynamicBatcher
from anonkit_diffanon import diffusion, timing
from anonkit_diffanon.converter import Converter
from anonkit_diffanon.options import DiffAnonOptions
from anonkit_diffanon.recipe import CompactRecipe
from anonkit_diffanon.sampling import sample
from anonkit_neural import spectra, streaming
from anonkit_neural.compact.config import DETAIL_WIDTH, ENCODERS
from anonkit_neural.compact.decoder import noisy_channel, prosody_condition
from anonkit_neural.compact.model import CompactModel
from anonkit_neural.compact.prosody import NEUTRAL_RADIUS, suppress_neutral
from anonkit_neural.inference import gaussian
from anonkit_neural.pitch import F0Track, track_pitch
from anonkit_neural.vocoder.network import load_vocoder
from anonkit_neural.weights import Weights

_MAX_WAIT = 0.002
"""Seconds that a GPU waits for one more clip."""


class Request(NamedTuple):
    samples: Tensor
    f0: F0Track
    speaker: Tensor
    rng: np.random.Generator

    @property
    def steps(self) -> int:
        return self.samples.shape[1] // spectra.STRIDE


class CompactConverter(Converter):
    encoders = ENCODERS

    def __init__(self, options: DiffAnonOptions, weights: Weights, vocoder: Path) -> None:
        super().__init__(options)
        size = weights.parse_recipe(CompactRecipe).model
        self.model = weights.load(lambda: CompactModel(size), self.device)
        self.pool = self.model.pool()
        self.vocoder = load_vocoder(vocoder, self.device)
        on_gpu = self.device.type == "cuda"
        self.batcher = DynamicBatcher(self.frames, _MAX_WAIT) if on_gpu else None

    def generate(self, samples: Tensor, speaker: Tensor, rng: np.random.Generator) -> Tensor:
        request = Request(samples, track_pitch(samples), speaker, rng)
        mel, f0 = self.batcher(request) if self.batcher else self.frames([request])[0]
        waveform: Tensor = self.vocoder(mel, f0, gaussian(rng, self.device, *samples.shape))
        return waveform

    def frames(self, requests: Sequence[Request]) -> list[tuple[Tensor, F0Track]]:
        """Each clip's new mel frames and F0. Padding is masked, so no clip affects another."""
        options, decoder = self.options, self.model.decoder

        def noise(width: int) -> Tensor:
            return _stack(gaussian(r.rng, self.device, 1, r.steps, width) for r in requests)

        mask = _stack(torch.ones(1, r.steps, dtype=torch.bool) for r in requests).to(self.device)
        live = torch.full_like(mask[:, 0], streaming.is_active())
        hertz, voiced = map(_stack, zip(*(r.f0 for r in requests), strict=True))
        source_f0 = F0Track(hertz.clamp(min=1), voiced)  # Its logarithm is taken, padding included.
        found = self.model.analyze(_stack(r.samples for r in requests), source_f0, live, mask)
        detail = noisy_channel(found.detail, noise(DETAIL_WIDTH), options.detail)
        # How sure the encoder is of each phone is acoustic detail too.
        sharpness = 1 + 2 * (1 - options.detail) ** 4
        embedded = decoder.embed((sharpness * found.phone_logits).softmax(-1), detail)
        style = options.emphasis * suppress_neutral(found.style, NEUTRAL_RADIUS)
        prosody = prosody_condition(found.contours, style)

        def retimed(i: int, request: Request) -> list[Tensor]:
            own = i, None, slice(request.steps)
            tracks, phones = [embedded[own], prosody[own]], found.phone_logits[own].softmax(-1)
            pauses = found.speech[own][0, :, 0] < 0.5
            return timing.replace_rhythm(
                tracks, phones, pauses, request.samples, options.w_dur, request.rng
            )

        clips = (retimed(i, request) for i, request in enumerate(requests))
        embedded, prosody = map(_stack, zip(*clips, strict=True))
        speakers = diffusion.guiding_speakers(torch.cat([r.speaker for r in requests]), self.pool)

        def read(embeddings: Tensor) -> Tensor:
            copies = len(embeddings) // len(requests)
            share = embeddings.new_full((len(embeddings),), options.detail)
            return decoder.read(
                embedded.repeat(copies, 1, 1), share, embeddings, live.repeat(copies)
            )

        mel, f0 = sample(decoder, options, read, speakers, prosody, noise)
        parts = [(i, None, slice(2 * request.steps)) for i, request in enumerate(requests)]
        return [(mel[part], F0Track(f0.f0[part], f0.voiced[part])) for part in parts]


def _stack(batches_of_one: Iterable[Tensor]) -> Tensor:
    return pad_sequence([batch[0] for batch in batches_of_one], batch_first=True)
