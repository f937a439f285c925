"""Guided sampling of pitch, then of mel frames."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor

from anonkit_diffanon import diffusion
from anonkit_diffanon.method import DiffAnonOptions
from anonkit_diffanon.network import Conditions, DiffAnonNetwork, melody, pair, unpair
from anonkit_neural import spectra
from anonkit_neural.pitch import Pitch

_TEMPERATURE = 0.7


class Sampler:
    """Says `content` as `speaker`. Noise is shaped like its result, (batch, frames, channels)."""

    def __init__(
        self, network: DiffAnonNetwork, options: DiffAnonOptions, content: Tensor, speaker: Tensor
    ) -> None:
        self.network = network
        self.steps = options.steps
        self.weights = diffusion.guidance(options.w_pro, options.w_spk)
        self.voices = {branch.speaker: speaker * branch.speaker for branch in self.weights}
        self.texts = {kept: network.read(content, voice) for kept, voice in self.voices.items()}

    def usual_voicing(self) -> Tensor:
        """The frames that this speaker would voice, judging by the content alone."""
        text = self.texts[True]
        blank = text.new_zeros(*text.shape[:2], self.network.prosody_width)
        given = Conditions(text, blank, self.voices[True])
        guess = self.network.denoise_pitch(blank[..., :4], text.new_ones(len(text)), given)
        return Pitch.from_channels(unpair(guess)).voiced

    def pitch(self, prosody: Tensor, noise: Tensor) -> Pitch:
        return Pitch.from_channels(self._sample(self.network.denoise_pitch, prosody, noise))

    def mel(self, prosody: Tensor, pitch: Pitch, noise: Tensor) -> Tensor:
        denoise = functools.partial(self.network.denoise_mel, melody=melody(pitch))
        return spectra.unstandardize(self._sample(denoise, prosody, noise))

    def _sample(
        self,
        denoise: Callable[[Tensor, Tensor, Conditions], Tensor],
        prosody: Tensor,
        noise: Tensor,
    ) -> Tensor:
        passes = [
            (weight, Conditions(self.texts[b.speaker], prosody * b.prosody, self.voices[b.speaker]))
            for b, weight in self.weights.items()
        ]

        def guided(x: Tensor, time: Tensor) -> Tensor:
            return torch.stack([w * denoise(x, time, given) for w, given in passes]).sum(0)

        return unpair(diffusion.ddim(guided, _TEMPERATURE * pair(noise), self.steps))
