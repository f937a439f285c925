"""From phones, detail, prosody and a speaker embedding to F0 and mel frames, in 20 ms steps.

A trunk reads the content once for a speaker. Two denoisers then run at every sampling step: one
makes F0 and voicing, and the other makes mel frames around that F0's harmonics. All are causal.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit_neural import spectra, streaming
from anonkit_neural.compact import config
from anonkit_neural.compact.config import CONTOUR_WIDTH, SPEAKER_WIDTH, STYLE_WIDTH, ModelSize
from anonkit_neural.layers import ConvNeXtStack, scale_initial_weights, unpair
from anonkit_neural.pitch import F0Track
from anonkit_neural.settings import StackSize

LOOKAHEAD, LIVE_LOOKAHEAD = 8, 2
"""Steps of content that the trunk sees ahead."""
PROSODY_WIDTH = CONTOUR_WIDTH + 1 + STYLE_WIDTH + 1
_CONTENT_WIDTH = 256
_TIME_FREQUENCIES = 8
F0_WIDTH, MEL_WIDTH = 4, 2 * spectra.BANDS


class Conditions(NamedTuple):
    """What the denoisers are given. A dropped condition is all zeros."""

    content: Tensor
    """The trunk's output: the words as this speaker would say them."""
    prosody: Tensor
    speaker: Tensor


def noisy_channel(signal: Tensor, noise: Tensor | float, share: Tensor | float) -> Tensor:
    """The best estimate of a unit-power `signal` that is `share` of the power in a noisy mix.

    Unlike scaling, this destroys information.
    """
    mixed: Tensor = share * signal + (share * (1 - share)) ** 0.5 * noise
    return mixed


def prosody_condition(
    contours: Tensor,
    style: Tensor,
    contour_share: Tensor | float = 1.0,
    style_share: Tensor | float = 1.0,
) -> Tensor:
    """Contours and style, each followed by its share: 1 if it is clean and 0 if it is absent."""
    ones = torch.ones_like(style[..., :1])
    return torch.cat([contours, contour_share * ones, style, style_share * ones], -1)


class Denoiser(nn.Module):
    """Predicts the clean signal as a base plus gated shares of a template and of its input."""

    def __init__(
        self,
        channels: int,
        context: int,
        size: StackSize,
        dilations: Sequence[int],
        speaker: int = SPEAKER_WIDTH,
        embedding: int = 96,
        causal: bool = True,
    ) -> None:
        super().__init__()
        self.style = nn.Sequential(nn.Linear(2 * _TIME_FREQUENCIES + speaker, embedding), nn.SiLU())
        inputs = 2 * channels + context
        self.stack = ConvNeXtStack(inputs, size, 3 * channels, embedding, dilations, causal)
        scale_initial_weights(self.stack.leave, 0.1)

    def forward(
        self, noisy: Tensor, time: Tensor, template: Tensor, context: Tensor, speaker: Tensor
    ) -> Tensor:
        angles = time[:, None] * torch.arange(1, _TIME_FREQUENCIES + 1, device=time.device) * 1.5
        embedding = self.style(torch.cat([angles.sin(), angles.cos(), speaker], -1))
        signal = noisy * torch.cos(time[:, None, None] * (math.pi / 2))
        outputs = self.stack(torch.cat([signal, template, context], -1), embedding)
        base, template_gate, signal_gate = outputs.chunk(3, -1)
        clean: Tensor = base + (0.5 + template_gate) * template + signal_gate * signal
        return clean


class Decoder(nn.Module):
    def __init__(self, size: ModelSize) -> None:
        super().__init__()
        self.phone_embedding = nn.Linear(len(config.PHONES), config.PHONE_WIDTH, bias=False)
        scale_initial_weights(self.phone_embedding, 13)  # To unit variance.
        inputs = (LOOKAHEAD + 1) * (config.PHONE_WIDTH + config.DETAIL_WIDTH)
        self.trunk = ConvNeXtStack(
            inputs, size.trunk, _CONTENT_WIDTH, SPEAKER_WIDTH + 8, (1, 1, 2, 4, 1, 2), causal=True
        )
        context = _CONTENT_WIDTH + PROSODY_WIDTH
        self.f0 = Denoiser(F0_WIDTH, context, size.f0_denoiser, (1, 2, 4, 8))
        self.mel = Denoiser(MEL_WIDTH, context + F0_WIDTH, size.mel_denoiser, (1, 1, 2, 1, 2, 1))

    def embed(self, phones: Tensor, detail: Tensor) -> Tensor:
        """The trunk's input, from phone posteriors and what `noisy_channel` left of the detail."""
        return torch.cat([self.phone_embedding(phones).float(), 2 * detail], -1)

    def read(self, embedded: Tensor, share: Tensor, speaker: Tensor, live: Tensor) -> Tensor:
        """`Conditions.content`. `share` is the (batch,) share that the detail was given."""
        embedded = streaming.pad(embedded, 0, LIVE_LOOKAHEAD)
        windows = F.pad(embedded, (0, 0, 0, LOOKAHEAD - LIVE_LOOKAHEAD)).unfold(1, LOOKAHEAD + 1, 1)
        known = (torch.arange(LOOKAHEAD + 1, device=live.device) <= LIVE_LOOKAHEAD) | ~live[:, None]
        settings = 2 * torch.stack([share, share.sqrt(), share.square(), live.float()], -1)
        condition = torch.cat([speaker, settings, settings], -1)
        content: Tensor = self.trunk((windows * known[:, None, None]).flatten(2), condition)
        return content

    def denoise_f0(self, noisy: Tensor, time: Tensor, given: Conditions) -> Tensor:
        is_intonation = torch.arange(CONTOUR_WIDTH, device=noisy.device) % 2 == 0
        template = given.prosody[..., :CONTOUR_WIDTH] * is_intonation
        context = torch.cat([given.content, given.prosody], -1)
        clean: Tensor = self.f0(noisy, time, template, context, given.speaker)
        return clean

    def denoise_mel(self, noisy: Tensor, time: Tensor, given: Conditions, f0: Tensor) -> Tensor:
        """`f0` is `F0Track.f0_conditioning`."""
        context = torch.cat([given.content, given.prosody, f0[..., MEL_WIDTH:]], -1)
        clean: Tensor = self.mel(noisy, time, f0[..., :MEL_WIDTH], context, given.speaker)
        return clean

    def predict_f0(self, given: Conditions) -> F0Track:
        """One sampling step from pure noise, which the denoiser ignores."""
        blank = given.content.new_zeros(*given.content.shape[:2], F0_WIDTH)
        channels = self.denoise_f0(blank, blank.new_ones(len(blank)), given)
        return F0Track.from_channels(unpair(channels))

    def predict_mel(self, given: Conditions, f0: Tensor) -> Tensor:
        blank = torch.zeros_like(f0[..., :MEL_WIDTH])
        return self.denoise_mel(blank, blank.new_ones(len(blank)), given, f0)
