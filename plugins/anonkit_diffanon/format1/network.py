"""The networks of format 1. They work in steps of two 10 ms frames."""

import functools

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from anonkit_neural.compact.decoder import F0_WIDTH, MEL_WIDTH, Conditions, Denoiser
from anonkit_neural.format1 import PROSODY_CHANNELS
from anonkit_neural.layers import ConvNeXtStack, pair, unpair
from anonkit_neural.settings import HubModel, Positive, StackSize

DEVIATIONS = 4
"""The style's first numbers: F0 height and range, level and tilt. Emotion scores follow."""


class Sizes(BaseModel):
    encoder: HubModel
    encoder_width: Positive
    content: StackSize
    bottleneck: Positive
    speaker_width: Positive
    trunk: StackSize
    pitch_denoiser: StackSize
    mel_denoiser: StackSize
    emotions: tuple[str, ...]
    pool: Positive


class Network(nn.Module):
    manner_map: Tensor
    pool: Tensor
    pool_pitch: Tensor

    def __init__(self, size: Sizes) -> None:
        super().__init__()
        style, speaker = DEVIATIONS + len(size.emotions), size.speaker_width
        self.prosody_width = 2 * PROSODY_CHANNELS + style + 1
        context = size.mel_denoiser.width + self.prosody_width
        self.content = ConvNeXtStack(size.encoder_width, size.content, size.bottleneck)
        self.trunk = ConvNeXtStack(
            size.bottleneck + speaker, size.trunk, size.mel_denoiser.width, speaker
        )
        denoiser = functools.partial(Denoiser, speaker=speaker, embedding=64, causal=False)
        self.pitch_denoiser = denoiser(F0_WIDTH, context, size.pitch_denoiser, (1, 2, 4, 8))
        self.mel_denoiser = denoiser(MEL_WIDTH, context + F0_WIDTH, size.mel_denoiser, (1,))
        self.register_buffer("manner_map", torch.zeros(2 * size.encoder_width + 1, style))
        self.register_buffer("pool", torch.zeros(size.pool, speaker))
        self.register_buffer("pool_pitch", torch.zeros(size.pool))

    def denoise_f0(self, noisy: Tensor, time: Tensor, given: Conditions) -> Tensor:
        template = pair(unpair(given.prosody[..., : 2 * PROSODY_CHANNELS])[..., :2])
        context = torch.cat([given.content, given.prosody], -1)
        clean: Tensor = self.pitch_denoiser(noisy, time, template, context, given.speaker)
        return clean

    def denoise_mel(self, noisy: Tensor, time: Tensor, given: Conditions, f0: Tensor) -> Tensor:
        context = torch.cat([given.content, given.prosody, f0[..., MEL_WIDTH:]], -1)
        clean: Tensor = self.mel_denoiser(noisy, time, f0[..., :MEL_WIDTH], context, given.speaker)
        return clean
