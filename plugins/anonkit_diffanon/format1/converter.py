"""Clips through format-1 weights."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from anonkit_diffanon import diffusion, timing
from anonkit_diffanon.converter import Converter
from anonkit_diffanon.format1.network import DEVIATIONS, Network, Sizes
from anonkit_diffanon.options import DiffAnonOptions
from anonkit_diffanon.sampling import sample
from anonkit_neural import format1, whisper
from anonkit_neural.compact.decoder import F0_WIDTH, Conditions
from anonkit_neural.compact.prosody import suppress_neutral
from anonkit_neural.inference import gaussian
from anonkit_neural.layers import pair, unit_power, unpair
from anonkit_neural.pitch import F0Track, track_pitch
from anonkit_neural.vocoder.network import load_vocoder
from anonkit_neural.voices import VoicePool
from anonkit_neural.weights import Weights


class Format1Converter(Converter):
    def __init__(self, options: DiffAnonOptions, weights: Weights, vocoder: Path) -> None:
        options.refuse("preset", "detail", "emphasis")
        super().__init__(options.with_defaults(w_src=1.5))
        sizes = weights.parse_recipe(Sizes)
        self.network = weights.load(lambda: Network(sizes), self.device)
        self.pool = VoicePool(self.network.pool, self.network.pool_pitch)
        self.whisper = whisper.load_encoder(sizes.encoder).to(self.device)
        self.vocoder = load_vocoder(vocoder, self.device)
        self.encoders = (sizes.encoder.repo, "anonkit_neural.pitch")

    def generate(self, samples: Tensor, speaker: Tensor, rng: np.random.Generator) -> Tensor:
        features, summary = format1.whisper_features(self.whisper, samples)
        content = unit_power(self.network.content(features))
        steps = content.shape[1]
        intonation, _, loudness = format1.prosody_features(samples, track_pitch(samples)).unbind(-1)
        tracks = [
            content,
            format1.moving_average(intonation, 9),
            format1.moving_average(loudness, 15),
        ]
        content, intonation, loudness = timing.replace_rhythm(
            tracks, content, loudness[0, ::2] < -1.2, samples, self.options.w_dur, rng
        )
        speakers = diffusion.guiding_speakers(speaker, self.pool)

        def read(embeddings: Tensor) -> Tensor:
            parts = (
                content.expand(len(embeddings), -1, -1),
                embeddings[:, None].expand(-1, steps, -1),
            )
            output: Tensor = self.network.trunk(torch.cat(parts, -1), embeddings)
            return output

        # The source's own voicing would give the speaker away, so it is predicted from the content.
        blank = content.new_zeros(1, steps, self.network.prosody_width)
        given = Conditions(read(speaker), blank, speaker)
        guess = self.network.denoise_f0(blank[..., :F0_WIDTH], blank.new_ones(1), given)
        voicing = 2 * F0Track.from_channels(unpair(guess)).voiced - 1
        contours = pair(torch.stack([intonation, voicing, loudness], -1))
        prosody = torch.cat([contours, self._style(summary).expand(1, steps, -1)], -1)

        mel, f0 = sample(
            self.network,
            self.options,
            read,
            speakers,
            prosody,
            lambda n: gaussian(rng, self.device, 1, steps, n),
        )
        waveform: Tensor = self.vocoder(mel, f0, gaussian(rng, self.device, *samples.shape))
        return waveform

    def _style(self, summary: Tensor) -> Tensor:
        """The amplified deviations, the strongest emotion alone, and a flag of presence."""
        style = (F.pad(summary, (0, 1), value=1) @ self.network.manner_map).clamp(-3, 3)
        deviations = 2.2 * suppress_neutral(style, format1.NEUTRAL_RADIUS)[:, :DEVIATIONS]
        scores = style[:, DEVIATIONS:]
        strongest = (scores[..., None] >= scores[:, None]).all(-1)
        emotion = 5.6 * strongest * (scores - 0.3).clamp(min=0)
        return F.pad(torch.cat([deviations, emotion], -1), (0, 1), value=1)
