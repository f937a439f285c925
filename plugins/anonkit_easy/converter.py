"""Clips into codes, and codes into clips."""

from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from anonkit import AnonkitError, Samples
from anonkit_easy.loading import load_codec
from anonkit_easy.mel.speech import MelSpeech
from anonkit_easy.method import Codes, EasyOptions
from anonkit_easy.recipe import LAYERS, MelParts
from anonkit_easy.wave.network import WaveCodec
from anonkit_neural.spectra import RATE, STRIDE
from anonkit_neural.synthesis import Booth, Studio, as_clip

_LONGEST = 30 * RATE
_MEL_OPTIONS = {"emphasis", "vocoder", "w_src"}


class Converter:
    def __init__(self, options: EasyOptions, weights: Path, vocoder: Path) -> None:
        self.options = options
        recipe, codec = load_codec(weights)
        self.speech: MelSpeech | WaveCodec
        if isinstance(codec, WaveCodec):
            for name in _MEL_OPTIONS & options.model_dump(exclude_defaults=True).keys():
                flag = name.replace("_", "-")
                raise AnonkitError(f"{weights} makes the waveform itself: leave out --{flag}")
            self.booth, self.speech = Booth(options.device), codec
        else:
            assert isinstance(recipe.parts, MelParts)
            self.booth = studio = Studio(options.device, vocoder)
            self.speech = MelSpeech(codec, recipe.parts, options, studio)
        self.codec = codec.to(self.booth.device)
        self.encoders = self.speech.encoders

    @torch.no_grad()
    def convert(self, clip: Samples, rng: np.random.Generator) -> Samples:
        voice = self.codec.pseudo_speaker(self.options.alpha, rng)
        source = self.booth.take(clip)
        layers = self.codec.quantize(*self.speech.hear(source.samples)).layers
        made = self._say(layers, range(1, self.options.layers + 1), voice, rng)
        room = self.options.room if self.options.layers > 1 else 0
        return as_clip(self.booth.with_room(made, source, room, rng), source.level, source.length)

    @torch.no_grad()
    def encode(self, clip: Samples) -> Codes:
        clip = np.array(clip, np.float32)
        if clip.ndim != 1 or not 0 < len(clip) <= _LONGEST or not np.isfinite(clip).all():
            raise AnonkitError(
                f"encode needs one channel of 1 to {_LONGEST} finite samples; "
                f"this array has the shape {clip.shape}"
            )
        source = self.booth.take(clip)
        frames, speaker = self.speech.hear(source.samples)
        layers = tuple(own[0].cpu().numpy() for own in self.codec.quantize(frames, speaker).codes)
        return Codes(layers, speaker[0].cpu().numpy(), float(source.level), source.length)

    @torch.no_grad()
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
                    f"a speaker vector of these weights has {voice.shape[1]} numbers"
                )
            voice = torch.tensor(speaker).to(voice)[None]
        numbers = range(1, self.options.layers + 1) if numbers is None else set(numbers)
        if not set(numbers) <= set(range(1, LAYERS + 1)):
            raise AnonkitError(f"layers are numbered 1 to {LAYERS}, not {sorted(numbers)}")
        made = self._say(self._look_up(codes), numbers, voice, rng)
        return as_clip(made, codes.level, codes.length)

    def _look_up(self, codes: Codes) -> Tensor:
        steps, quantizer = -(-codes.length // STRIDE), self.codec.quantizer
        if len(codes.layers) != LAYERS or not all(
            own.shape == (layer.count(steps),) and 0 <= own.min() <= own.max() < len(layer.entries)
            for layer, own in zip(quantizer.layers, codes.layers, strict=True)
        ):
            raise AnonkitError("these codes do not fit their length, or are from other weights")
        device = self.booth.device
        return quantizer.look_up(
            [torch.tensor(own, device=device)[None] for own in codes.layers], steps
        )

    def _say(
        self, layers: Tensor, numbers: Collection[int], voice: Tensor, rng: np.random.Generator
    ) -> Tensor:
        remainder = layers[sorted(number - 1 for number in numbers)].sum(0)
        return self.speech.say(remainder, voice, max(numbers, default=1), rng)
