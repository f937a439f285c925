"""Guided sampling of pitch, then of mel frames."""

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
    def __init__(
        self,
        network: DiffAnonNetwork,
        options: DiffAnonOptions,
        content: Tensor,
        prosody: Tensor,
        speaker: Tensor,
    ) -> None:
        self.network = network
        self.steps = options.steps
        weights = diffusion.guidance(options.w_pro, options.w_spk)
        voices = {branch.speaker: speaker * branch.speaker for branch in weights}
        texts = {kept: network.read(content, voice) for kept, voice in voices.items()}
        self.passes = [
            (weight, Conditions(texts[b.speaker], prosody * b.prosody, voices[b.speaker]))
            for b, weight in weights.items()
        ]

    def pitch(self, noise: Tensor) -> Pitch:
        """`noise` is (batch, frames, 2)."""
        return Pitch.from_channels(self._sample(self.network.denoise_pitch, noise))

    def mel(self, pitch: Pitch, noise: Tensor) -> Tensor:
        """`noise` is (batch, frames, bands)."""
        tune = melody(pitch)
        frames = self._sample(
            lambda x, t, given: self.network.denoise_mel(x, t, given, tune), noise
        )
        return spectra.unstandardize(frames)

    def _sample(
        self, denoise: Callable[[Tensor, Tensor, Conditions], Tensor], noise: Tensor
    ) -> Tensor:
        def guided(x: Tensor, time: Tensor) -> Tensor:
            return torch.stack([w * denoise(x, time, given) for w, given in self.passes]).sum(0)

        return unpair(diffusion.ddim(guided, _TEMPERATURE * pair(noise), self.steps))
