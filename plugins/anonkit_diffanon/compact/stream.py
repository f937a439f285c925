"""The compact model on a live signal: the code for clips, run block by block with state."""

import numpy as np
import torch

import anonkit
from anonkit_diffanon.compact.converter import CompactConverter, Request
from anonkit_neural.compact.decoder import LIVE_LOOKAHEAD
from anonkit_neural.compact.encoder import LIVE_LAG
from anonkit_neural.inference import inference
from anonkit_neural.pitch import track_pitch
from anonkit_neural.spectra import HOP, RATE, STRIDE
from anonkit_neural.streaming import StreamState
from anonkit_neural.vocoder.network import Vocoder
from anonkit_neural.vocoder.stream import DELAY_FRAMES, VocoderStream


class DiffAnonStream(anonkit.Stream):
    block = 2 * STRIDE
    delay = (LIVE_LAG + LIVE_LOOKAHEAD) * STRIDE + DELAY_FRAMES * HOP

    def __init__(
        self, converter: CompactConverter, vocoder: Vocoder, rng: np.random.Generator
    ) -> None:
        self.converter, self.rng = converter, rng
        self.speaker = converter.pool.draw(rng)
        self.state = StreamState(self.block / RATE)
        self.vocoder = VocoderStream(vocoder, self.block, rng)

    @inference()
    def process(self, samples: anonkit.Samples) -> anonkit.Samples:
        block = torch.tensor(samples, device=self.converter.device)[None]
        with self.state.block():
            request = Request(block, track_pitch(block), self.speaker, self.rng)
            ((mel, f0),) = self.converter.frames([request])
        return self.vocoder(mel, f0)[0].cpu().numpy()
