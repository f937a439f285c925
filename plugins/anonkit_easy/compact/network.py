"""The compact codec. Its latent holds the frozen model's phones, detail, style and contours."""

import torch
from torch import Tensor, nn

from anonkit_easy.codec import Codec
from anonkit_easy.options import EasyOptions
from anonkit_easy.recipe import COMPACT_CHANNELS, CompactParts, EasyRecipe
from anonkit_neural import spectra
from anonkit_neural.compact import config
from anonkit_neural.compact.decoder import Conditions, prosody_condition
from anonkit_neural.compact.model import Analysis, CompactModel
from anonkit_neural.compact.prosody import NEUTRAL_RADIUS, middle_states, suppress_neutral
from anonkit_neural.layers import scale_initial_weights, unit_power, unpair, weighted_moments
from anonkit_neural.pitch import F0Track, track_pitch


class CompactCodec(Codec):
    encoders = config.ENCODERS

    def __init__(self, recipe: EasyRecipe, parts: CompactParts) -> None:
        super().__init__(parts.channels, recipe.quantizer, config.SPEAKER_WIDTH, recipe.pool)
        self.model = CompactModel(parts.model)
        statistics = 2 * parts.model.encoder.width + spectra.BANDS + 1
        self.speaker_encoder = nn.Sequential(
            nn.BatchNorm1d(statistics, affine=False, momentum=0.05),
            nn.Linear(statistics, config.SPEAKER_WIDTH),
        )
        change = nn.Linear(parts.adapter_width, parts.channels)
        scale_initial_weights(change, 0.01)
        self.adapter = nn.Sequential(
            nn.Linear(parts.channels, parts.adapter_width), nn.GELU(), change
        )

    def encode(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        f0, mel = track_pitch(samples), spectra.log_mel(samples)
        found = self.model.analyze(samples, f0, samples.new_zeros(1, dtype=torch.bool), mel=mel)
        return self.latent(found), self.speaker(found, mel, f0)

    def latent(self, found: Analysis) -> Tensor:
        content = self.model.decoder.embed(found.phone_logits.softmax(-1), found.detail)
        frames = torch.cat([content, found.style, found.contours], -1)
        change: Tensor = self.adapter(frames)
        return frames + change

    def speaker(self, found: Analysis, mel: Tensor, f0: F0Track) -> Tensor:
        """From the means of the encoder's states, the voiced spectrum and F0."""
        states, _ = weighted_moments(middle_states(found.states), found.speech + 1e-6)
        frames = torch.cat([mel, f0.channels()[..., :1]], -1)
        timbre, _ = weighted_moments(frames, f0.voiced[..., None] + 1e-6)
        return unit_power(self.speaker_encoder(torch.cat([states, timbre], -1)[:, 0]).float())

    def speaker_offset(self, speaker: Tensor) -> Tensor:
        """The phones get none: which ones a clip has says nothing about its speaker."""
        offset = super().speaker_offset(speaker)
        return offset * (torch.arange(offset.shape[-1], device=offset.device) >= config.PHONE_WIDTH)

    def conditions(
        self, remainder: Tensor, speaker: Tensor, emphasis: float | None = None
    ) -> Conditions:
        """Channels that none of the summed layers codes are dropped conditions."""
        coded = remainder.detach().any(1, keepdim=True)
        frames = remainder + self.speaker_offset(speaker) * coded
        phones, detail, style, contours = torch.split(frames, COMPACT_CHANNELS, -1)
        *_, has_style, has_contours = (x[..., :1] for x in torch.split(coded, COMPACT_CHANNELS, -1))
        # Like a noisy channel, a quantizer leaves the share of the power that is signal.
        share = (detail.detach() / 2).square().mean((1, 2)).clamp(max=1)
        content = self.model.decoder.read(
            torch.cat([phones, detail], -1), share, speaker, share < 0
        )
        if emphasis is not None:
            style = emphasis * suppress_neutral(style, NEUTRAL_RADIUS)
        prosody = prosody_condition(contours, style, has_contours, has_style)
        return Conditions(content, prosody, speaker)

    def decode(
        self, remainder: Tensor, speaker: Tensor, layers: int, options: EasyOptions
    ) -> tuple[Tensor, F0Track]:
        decoder = self.model.decoder
        given = self.conditions(remainder, speaker, options.emphasis)
        f0 = decoder.predict_f0(given)
        harmonics = f0.f0_conditioning()
        mel = spectra.unstandardize(unpair(decoder.predict_mel(given, harmonics)))
        if options.w_src:
            # Given no speaker, the decoder guesses one from whatever has leaked into the codes.
            speakers = torch.cat([torch.zeros_like(speaker), self.voices.average()])
            both = self.conditions(remainder.expand(2, -1, -1), speakers)
            both = both._replace(prosody=torch.zeros_like(both.prosody))
            frames = decoder.predict_mel(both, harmonics.expand(2, -1, -1))
            guessed, plain = spectra.unstandardize(unpair(frames))
            mel = mel - options.w_src * spectra.cepstral_smooth(guessed - plain)
        return mel, f0
