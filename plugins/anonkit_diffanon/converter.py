"""Clips through the whole model: analysis, sampling, vocoder."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from anonkit import Samples
from anonkit.utils.batching import DynamicBatcher
from anonkit_diffanon import timing
from anonkit_diffanon.method import DiffAnonOptions
from anonkit_diffanon.network import DiffAnonNetwork
from anonkit_diffanon.prosody import coarse_contours, marked_manner, with_voicing
from anonkit_diffanon.recipe import DiffAnonRecipe
from anonkit_diffanon.sampling import Sampler
from anonkit_neural import analysis, spectra, whisper
from anonkit_neural.pitch import Pitch, track_pitch
from anonkit_neural.synthesis import Studio, as_clip
from anonkit_neural.voices import draw_voice

_MAX_WAIT = 0.002
"""Seconds that a GPU waits for one more clip."""


class Request(NamedTuple):
    samples: Tensor
    """(1, samples), normalized and a whole number of steps long."""
    contours: Tensor
    voice: Tensor
    rng: np.random.Generator


class Converter:
    def __init__(
        self,
        options: DiffAnonOptions,
        recipe: DiffAnonRecipe,
        network: DiffAnonNetwork,
        vocoder: Path,
    ) -> None:
        self.options = options
        self.studio = Studio(options.device, vocoder)
        self.device = self.studio.device
        self.network = network.to(self.device)
        self.encoder = whisper.load_encoder(recipe.encoder).to(self.device)
        self.encoders = (recipe.encoder.repo, "anonkit_neural.pitch")
        self.together = (
            DynamicBatcher(self._generate, _MAX_WAIT) if self.device.type == "cuda" else None
        )

    @torch.no_grad()
    def convert(self, clip: Samples, rng: np.random.Generator) -> Samples:
        source = self.studio.take(clip)
        samples = source.samples
        voice = draw_voice(self.network.pool, self.network.pool_pitch, rng)
        request = Request(samples, coarse_contours(samples, track_pitch(samples)), voice, rng)
        mel, pitch = self.together(request) if self.together else self._generate([request])[0]

        made = self.studio.speak(mel, pitch, rng)
        made = self.studio.with_room(made, source, self.options.room * self.options.w_pro, rng)
        return as_clip(made, source.level, source.length)

    def _generate(self, requests: Sequence[Request]) -> list[tuple[Tensor, Pitch]]:
        """Each clip's new frames. Padding is masked, so no clip hears the others."""
        steps = [request.samples.shape[1] // spectra.STRIDE for request in requests]
        mask = None
        if len(set(steps)) > 1:
            mask = _stack(torch.ones(1, count, dtype=torch.bool) for count in steps).to(self.device)
        content, manner = self._hear(requests, mask)
        retimed = [
            self._retime(request, content[i, None, : steps[i]])
            for i, request in enumerate(requests)
        ]
        content, contours = map(_stack, zip(*retimed, strict=True))

        def noise(channels: int) -> Tensor:
            pairs = zip(requests, steps, strict=True)
            return _stack(
                self.studio.noise(each.rng, 1, 2 * count, channels) for each, count in pairs
            )

        voices = torch.cat([request.voice for request in requests])
        sampler = Sampler(self.network, self.options, content, voices, mask)
        prosody = with_voicing(contours, marked_manner(manner), sampler.usual_voicing())
        pitch = sampler.pitch(prosody, noise(2))
        mel = sampler.mel(prosody, pitch, noise(spectra.BANDS))
        own = [(i, None, slice(2 * count)) for i, count in enumerate(steps)]
        return [(mel[part], Pitch(pitch.hertz[part], pitch.voiced[part])) for part in own]

    def _hear(self, requests: Sequence[Request], mask: Tensor | None) -> tuple[Tensor, Tensor]:
        samples = _stack(request.samples for request in requests)
        mel = whisper.whisper_mel(samples)
        features, summary = analysis.content_features(self.encoder, mel, samples, mask)
        return self.network.encode_content(features, mask), self.network.manner(summary)

    def _retime(self, request: Request, content: Tensor) -> tuple[Tensor, Tensor]:
        if self.options.w_dur == 1:
            return content, request.contours
        durations = timing.new_durations(content, request.samples, request.rng)
        durations += self.options.w_dur * (1 - durations)
        return timing.retime(content, durations), timing.retime(request.contours, durations)


def _stack(batches_of_one: Iterable[Tensor]) -> Tensor:
    return pad_sequence([batch[0] for batch in batches_of_one], batch_first=True)
