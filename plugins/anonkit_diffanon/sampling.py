"""Guided sampling of F0, then of mel frames."""

from collections.abc import Callable, Collection, Mapping
from typing import Protocol

import torch
from torch import Tensor

from anonkit_diffanon import diffusion
from anonkit_diffanon.diffusion import Branch, Predict
from anonkit_diffanon.options import DiffAnonOptions
from anonkit_neural import spectra
from anonkit_neural.compact.decoder import F0_WIDTH, MEL_WIDTH, Conditions
from anonkit_neural.layers import pair, unpair
from anonkit_neural.pitch import F0Track

_TEMPERATURE = 0.7


class Denoisers(Protocol):
    def denoise_f0(self, noisy: Tensor, time: Tensor, given: Conditions) -> Tensor: ...

    def denoise_mel(self, noisy: Tensor, time: Tensor, given: Conditions, f0: Tensor) -> Tensor: ...


def sample(
    denoisers: Denoisers,
    options: DiffAnonOptions,
    read: Callable[[Tensor], Tensor],
    speakers: Mapping[str, Tensor],
    prosody: Tensor,
    noise: Callable[[int], Tensor],
) -> tuple[Tensor, F0Track]:
    """Return log-mel frames and their F0. All passes of a network run as one batch.

    `speakers` is by `Branch.speaker`, and `read` gives `Conditions.content` for several of them
    joined along the batch. `noise` gives Gaussian noise of the shape (batch, steps, its argument).
    """
    guidance = diffusion.guidance(options.w_pro, options.w_spk)
    source_guidance = diffusion.source_guidance(options.w_pro, options.w_src)
    names = list(dict.fromkeys(branch.speaker for branch in guidance | source_guidance))
    contents = read(torch.cat([speakers[name] for name in names])).chunk(len(names))

    def passes(
        denoise: Callable[..., Tensor], branches: Collection[Branch], *inputs: Tensor
    ) -> dict[Branch, Tensor]:
        given = Conditions(
            torch.cat([contents[names.index(branch.speaker)] for branch in branches]),
            torch.cat([prosody * branch.prosody for branch in branches]),
            torch.cat([speakers[branch.speaker] for branch in branches]),
        )
        noisy, time, *more = (torch.cat([x] * len(branches)) for x in inputs)
        outputs = denoise(noisy, time, given, *more).chunk(len(branches))
        return dict(zip(branches, outputs, strict=True))

    def predict_f0(x: Tensor, time: Tensor) -> Tensor:
        return diffusion.mix(guidance, passes(denoisers.denoise_f0, guidance, x, time))

    def predict_mel(x: Tensor, time: Tensor) -> Tensor:
        outputs = passes(denoisers.denoise_mel, guidance | source_guidance, x, time, harmonics)
        frames = diffusion.mix(guidance, outputs)
        if not source_guidance:
            return frames
        # Only the envelope: guidance that also moved the harmonics would sound rough.
        return frames + pair(
            spectra.cepstral_smooth(unpair(diffusion.mix(source_guidance, outputs)))
        )

    def ddim(predict: Predict, width: int) -> Tensor:
        return unpair(diffusion.ddim(predict, _TEMPERATURE * noise(width), options.steps))

    f0 = F0Track.from_channels(ddim(predict_f0, F0_WIDTH))
    harmonics = f0.f0_conditioning()
    return spectra.unstandardize(ddim(predict_mel, MEL_WIDTH)), f0
