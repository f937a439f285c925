"""Guided sampling of pitch, then of mel frames."""

import functools
from collections.abc import Callable

from torch import Tensor

from anonkit_diffanon import diffusion
from anonkit_diffanon.diffusion import Branch, Predict
from anonkit_diffanon.method import DiffAnonOptions
from anonkit_diffanon.network import Conditions, DiffAnonNetwork
from anonkit_neural import spectra
from anonkit_neural.layers import pair, unpair
from anonkit_neural.pitch import Pitch

_TEMPERATURE = 0.7

Denoise = Callable[[Tensor, Tensor, Conditions], Tensor]


class Sampler:
    """Says `content` as `speaker`. Noise is shaped like its result, (batch, frames, channels)."""

    def __init__(
        self,
        network: DiffAnonNetwork,
        options: DiffAnonOptions,
        content: Tensor,
        speaker: Tensor,
        mask: Tensor | None = None,
    ) -> None:
        self.network = network
        self.options = options
        self.content = content
        self.mask = mask
        self.voices = diffusion.guiding_voices(speaker, network.pool)
        self.texts: dict[str, Tensor] = {}

    def usual_voicing(self) -> Tensor:
        """The frames that this speaker would voice, judging by the content alone."""
        blank = self.content.new_zeros(*self.content.shape[:2], self.network.prosody_width)
        given = self._given(Branch(prosody=False, speaker="pseudo"), blank)
        guess = self.network.denoise_pitch(blank[..., :4], blank.new_ones(len(blank)), given)
        return Pitch.from_channels(unpair(guess)).voiced

    def pitch(self, prosody: Tensor, noise: Tensor) -> Pitch:
        guided = self._guided(self.network.denoise_pitch, prosody)
        return Pitch.from_channels(self._sample(guided, noise))

    def mel(self, prosody: Tensor, pitch: Pitch, noise: Tensor) -> Tensor:
        denoise = functools.partial(self.network.denoise_mel, melody=pitch.melody())
        guided = self._guided(denoise, prosody)
        weights = diffusion.source_guidance(self.options.w_pro, self.options.w_src)
        correction = self._mixed(denoise, prosody, weights)

        def corrected(x: Tensor, time: Tensor) -> Tensor:
            push = spectra.outline(unpair(correction(x, time)), spectra.ENVELOPE_TERMS)
            return guided(x, time) + pair(push)

        return spectra.unstandardize(self._sample(corrected if weights else guided, noise))

    def _given(self, branch: Branch, prosody: Tensor) -> Conditions:
        voice = self.voices[branch.speaker]
        if branch.speaker not in self.texts:
            self.texts[branch.speaker] = self.network.read(self.content, voice, self.mask)
        return Conditions(self.texts[branch.speaker], prosody * branch.prosody, voice, self.mask)

    def _guided(self, denoise: Denoise, prosody: Tensor) -> Predict:
        weights = diffusion.guidance(self.options.w_pro, self.options.w_spk)
        return self._mixed(denoise, prosody, weights)

    def _mixed(self, denoise: Denoise, prosody: Tensor, weights: dict[Branch, float]) -> Predict:
        return diffusion.mixed(
            weights, lambda b, x, time: denoise(x, time, self._given(b, prosody))
        )

    def _sample(self, predict: Predict, noise: Tensor) -> Tensor:
        return unpair(diffusion.ddim(predict, _TEMPERATURE * pair(noise), self.options.steps))
