"""The waveform codec: SpeechTokenizer's kind of encoder and decoder, and a speaker encoder."""

import torch.nn.functional as F
from torch import Tensor, nn

from anonkit_easy.codec import Codec
from anonkit_easy.options import EasyOptions
from anonkit_easy.recipe import EasyRecipe, WaveParts
from anonkit_neural import spectra
from anonkit_neural.layers import unit_power
from anonkit_neural.speech_tokenizer import SpeechTokenizer

_HEADS = 2


class SpeakerEncoder(nn.Module):
    """Mel frames, through dense layers, gated convolutions and attention, to their mean."""

    def __init__(self, hidden: int, width: int) -> None:
        super().__init__()
        self.dense = nn.Sequential(
            nn.Linear(spectra.BANDS, hidden), nn.Mish(), nn.Linear(hidden, hidden), nn.Mish()
        )
        self.gated = nn.ModuleList(nn.Conv1d(hidden, 2 * hidden, 5, padding=2) for _ in range(2))
        self.attention = nn.MultiheadAttention(hidden, _HEADS, batch_first=True)
        self.leave = nn.Linear(hidden, width)

    def forward(self, samples: Tensor) -> Tensor:
        x = self.dense(spectra.standardize(spectra.log_mel(samples)))
        for convolution in self.gated:
            x = x + F.glu(convolution(x.mT), 1).mT
        x = x + self.attention(x, x, x, need_weights=False)[0]
        return unit_power(self.leave(x.mean(1)).float())


class WaveCodec(Codec):
    def __init__(self, recipe: EasyRecipe, parts: WaveParts) -> None:
        super().__init__(parts.channels, recipe.quantizer, recipe.speaker_width, recipe.pool)
        library = SpeechTokenizer(parts.autoencoder)
        self.encoder, self.decoder = library.encoder, library.decoder
        self.speaker_encoder = SpeakerEncoder(parts.speaker_hidden, recipe.speaker_width)

    def frames(self, samples: Tensor) -> Tensor:
        frames: Tensor = self.encoder(samples[:, None] / spectra.LEVEL)
        return frames.mT

    def waveform(self, frames: Tensor) -> Tensor:
        samples: Tensor = self.decoder(frames.mT)
        return samples[:, 0].float()

    def encode(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        return self.frames(samples), self.speaker_encoder(samples)

    def decode(
        self, remainder: Tensor, speaker: Tensor, layers: int, options: EasyOptions
    ) -> Tensor:
        return self.waveform(remainder + self.speaker_offset(speaker))
