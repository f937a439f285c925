"""The compact codec between audio and its latent frames."""

import numpy as np
import torch
from torch import Tensor

from anonkit_easy.mel.network import MelCodec, Reading, timbre
from anonkit_easy.method import EasyOptions
from anonkit_easy.recipe import MelParts
from anonkit_neural import analysis, spectra, whisper
from anonkit_neural.layers import unit_power
from anonkit_neural.pitch import Pitch, track_pitch
from anonkit_neural.synthesis import Studio


class MelSpeech:
    def __init__(
        self, codec: MelCodec, parts: MelParts, options: EasyOptions, studio: Studio
    ) -> None:
        self.options = options
        self.codec = codec
        self.studio = studio
        self.whisper = whisper.load_encoder(parts.encoder).to(studio.device)
        self.encoders = (parts.encoder.repo, "anonkit_neural.pitch")

    def hear(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        """The frames and the speaker vector of (1, samples) normalized audio."""
        pitch = track_pitch(samples)
        features, summary = analysis.content_features(
            self.whisper, whisper.whisper_mel(samples), samples
        )
        description = torch.cat([summary, timbre(spectra.log_mel(samples), pitch.channels())], 1)
        frames = self.codec.encoder(features, summary, analysis.prosody_features(samples, pitch))
        return frames, self.codec.speaker_encoder(description)

    def say(
        self, remainder: Tensor, speaker: Tensor, kept: int, rng: np.random.Generator
    ) -> Tensor:
        remainder = self._emphasized(remainder.clone())
        decoder = self.codec.decoder
        reading = self._read(remainder, speaker, kept)
        pitch = Pitch.from_channels(decoder.make_pitch(reading))
        melody = pitch.melody()
        mel = decoder.make_mel(reading, melody)
        if self.options.w_src:
            mel = mel - self.options.w_src * self._leak(self.codec.content(remainder), melody)
        return self.studio.speak(mel, pitch, rng)

    def _read(self, remainder: Tensor, speakers: Tensor, kept: int) -> Reading:
        frames = self.codec.restore(remainder, speakers)
        return self.codec.decoder.read(frames, speakers, frames.new_full((len(frames),), kept))

    def _emphasized(self, remainder: Tensor) -> Tensor:
        """Nothing of an ordinary manner, which describes the speaker, and more of a marked one."""
        channels = self.codec.decoder.manner
        manner = remainder[..., channels]
        remainder[..., channels] = self.options.emphasis * analysis.markedness(manner) * manner
        return remainder

    def _leak(self, content: Tensor, melody: Tensor) -> Tensor:
        """What the content betrays: given no speaker, the decoder guesses one from it."""
        average = unit_power(self.codec.pool.mean(0, keepdim=True))
        reading = self._read(content, torch.cat([0 * average, average]), 1)
        guessed, plain = self.codec.decoder.make_mel(reading, melody.expand(2, -1, -1))
        return spectra.outline(guessed - plain, spectra.ENVELOPE_TERMS)
