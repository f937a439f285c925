"""Clips into codes, and codes into clips."""

from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from anonkit import AnonkitError, Samples
from anonkit_easy.loading import load_codec
from anonkit_easy.options import Codes, EasyOptions
from anonkit_easy.recipe import LAYERS
from anonkit_neural.devices import find_device
from anonkit_neural.inference import Clip, gaussian, inference, restore_level
from anonkit_neural.spectra import HOP, RATE, STRIDE
from anonkit_neural.vocoder.network import load_vocoder

_LONGEST = 30 * RATE


class Converter:
    def __init__(self, options: EasyOptions, vocoder: Path) -> None:
        self.device = find_device(options.device)
        self.codec, self.options = load_codec(options, self.device)
        self.vocoder = load_vocoder(vocoder, self.device)

    @inference()
    def convert(self, samples: Samples, rng: np.random.Generator) -> Samples:
        voice = self.codec.pseudo_speaker(self.options.alpha, rng)
        clip = Clip.of(samples, self.device)
        layers = self.codec.quantize(*self.codec.encode(clip.samples)).layers
        waveform = self._synthesize(layers, range(1, self.options.layers + 1), voice, rng)
        return restore_level(waveform, clip.level, clip.length)

    @inference()
    def encode(self, clip: Samples) -> Codes:
        clip = np.array(clip, np.float32)
        if clip.ndim != 1 or not 0 < len(clip) <= _LONGEST or not np.isfinite(clip).all():
            raise AnonkitError(
                f"encode needs one channel of 1 to {_LONGEST} finite samples; "
                f"this array has the shape {clip.shape}"
            )
        source = Clip.of(clip, self.device)
        frames, speaker = self.codec.encode(source.samples)
        layers = tuple(own[0].cpu().numpy() for own in self.codec.quantize(frames, speaker).codes)
        return Codes(layers, speaker[0].cpu().numpy(), source.level, source.length)

    @inference()
    def decode(
        self,
        codes: Codes,
        rng: np.random.Generator,
        speaker: NDArray[np.float32] | None,
        numbers: Iterable[int] | None,
    ) -> Samples:
        voice = self.codec.pseudo_speaker(self.options.alpha, rng)
        if speaker is not None:
            if np.shape(speaker) != voice.shape[1:]:
                raise AnonkitError(
                    f"a speaker embedding of these weights has {voice.shape[1]} numbers"
                )
            voice = torch.tensor(speaker).to(voice)[None]
        numbers = range(1, self.options.layers + 1) if numbers is None else set(numbers)
        if not set(numbers) <= set(range(1, LAYERS + 1)):
            raise AnonkitError(f"layers are numbered 1 to {LAYERS}, not {sorted(numbers)}")
        waveform = self._synthesize(self._look_up(codes), numbers, voice, rng)
        return restore_level(waveform, codes.level, codes.length)

    def _look_up(self, codes: Codes) -> Tensor:
        steps, quantizer = -(-codes.length // STRIDE), self.codec.quantizer
        if len(codes.layers) != LAYERS or not all(
            own.shape == (layer.count(steps),) and 0 <= own.min() <= own.max() < len(layer.entries)
            for layer, own in zip(quantizer.layers, codes.layers, strict=True)
        ):
            raise AnonkitError("these codes do not fit their length, or are from other weights")
        return quantizer.look_up(
            [torch.tensor(own, device=self.device)[None] for own in codes.layers], steps
        )

    def _synthesize(
        self, layers: Tensor, numbers: Collection[int], voice: Tensor, rng: np.random.Generator
    ) -> Tensor:
        remainder = layers[sorted(number - 1 for number in numbers)].sum(0)
        decoded = self.codec.decode(remainder, voice, max(numbers, default=1), self.options)
        if isinstance(decoded, Tensor):
            return decoded
        mel, f0 = decoded
        waveform: Tensor = self.vocoder(mel, f0, gaussian(rng, self.device, 1, mel.shape[1] * HOP))
        return waveform
