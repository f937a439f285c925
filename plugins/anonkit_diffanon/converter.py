"""Clips through the whole model: analysis, sampling, vocoder."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from anonkit import Samples
from anonkit.gathering import Gathering
from anonkit_diffanon import timing
from anonkit_diffanon.method import DiffAnonOptions
from anonkit_diffanon.network import load_network
from anonkit_diffanon.prosody import coarse_contours, marked_manner, with_voicing
from anonkit_diffanon.sampling import Sampler
from anonkit_diffanon.voices import draw_voice
from anonkit_neural import analysis, room, spectra, whisper
from anonkit_neural.devices import find_device
from anonkit_neural.pitch import Pitch, track_pitch
from anonkit_neural.vocoder.network import load_vocoder

_LULL = 0.002
"""Seconds that a GPU waits for one more clip."""


class Request(NamedTuple):
    samples: Tensor
    """(1, samples), normalized and a whole number of steps long."""
    contours: Tensor
    voice: Tensor
    rng: np.random.Generator


class Converter:
    def __init__(self, options: DiffAnonOptions, weights: Path, vocoder: Path) -> None:
        # torch keeps a convolution kernel for each clip length, so memory would grow with the file.
        for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(cache, "32")
        self.options = options
        self.device = find_device(options.device)
        recipe, network = load_network(weights)
        self.network = network.to(self.device)
        self.vocoder = load_vocoder(vocoder).to(self.device)
        self.encoder = whisper.load_encoder(recipe.encoder).to(self.device)
        self.encoder_name = recipe.encoder.repo
        self.together = Gathering(self._generate, _LULL) if self.device.type == "cuda" else None

    @torch.no_grad()
    def convert(self, clip: Samples, rng: np.random.Generator) -> Samples:
        # The pipeline runs clips side by side. One thread each is faster than sharing, and keeps
        # keyed output the same on any number of cores.
        torch.set_num_threads(1)
        voice = draw_voice(self.network.pool, self.network.pool_pitch, rng)
        source = torch.tensor(clip, device=self.device)
        source = F.pad(source, (0, -len(clip) % spectra.STRIDE))[None]
        samples = spectra.normalize(source)
        request = Request(samples, coarse_contours(samples, track_pitch(samples)), voice, rng)
        mel, pitch = self.together(request) if self.together else self._generate([request])[0]

        made: Tensor = self.vocoder(mel, pitch, self._noise(rng, *samples.shape))
        if share := self.options.room * self.options.w_pro:
            made = made + share * room.room_tone(samples, self._noise(rng, *samples.shape))
        made = made * spectra.speech_level(source) / spectra.LEVEL
        return made[0, : len(clip)].cpu().numpy()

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
            return _stack(self._noise(each.rng, 1, 2 * count, channels) for each, count in pairs)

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

    def _noise(self, rng: np.random.Generator, *shape: int) -> Tensor:
        return torch.from_numpy(rng.standard_normal(shape, np.float32)).to(self.device)


def _stack(batches_of_one: Iterable[Tensor]) -> Tensor:
    return pad_sequence([batch[0] for batch in batches_of_one], batch_first=True)
