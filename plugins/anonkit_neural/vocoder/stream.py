"""The causal vocoder on a live signal."""

import numpy as np
from torch import Tensor

from anonkit_neural import streaming
from anonkit_neural.inference import gaussian
from anonkit_neural.pitch import F0Track
from anonkit_neural.spectra import HOP, RATE
from anonkit_neural.vocoder.network import Vocoder, count_periods, synthesize

DELAY_FRAMES = 2
"""The newest frames overlap ones that have not come yet, so their samples wait."""
_PAST_FRAMES = DELAY_FRAMES + 4
"""Enough for every frame that reaches into the block, with all of its window."""


class VocoderStream:
    def __init__(self, vocoder: Vocoder, block: int, rng: np.random.Generator) -> None:
        self.vocoder, self.block, self.rng = vocoder, block, rng
        self.state = streaming.StreamState(block / RATE)
        self.phase: float | None = None

    def __call__(self, mel: Tensor, f0: F0Track) -> Tensor:
        """The next block, from its frames. The last few frames are synthesized again with it."""
        with self.state.block():
            tracks = self.vocoder.controls(mel, f0), mel, *f0
            controls, mel, hertz, voiced = (streaming.with_past(x, _PAST_FRAMES) for x in tracks)
            noise = gaussian(self.rng, mel.device, 1, self.block)
            noise = streaming.with_past(noise, _PAST_FRAMES * HOP)
        hertz = hertz.clamp(min=1)  # The past is zeros at first.
        if self.phase is None:  # Start at zero where the signal starts, as a clip does.
            self.phase = -float(count_periods(hertz)[0, _PAST_FRAMES * HOP - 1])
        waveform = synthesize(controls, mel, F0Track(hertz, voiced), noise, self.phase)
        self.phase = (self.phase + float(count_periods(hertz)[0, self.block - 1])) % 1
        return waveform[:, -self.block - DELAY_FRAMES * HOP : -DELAY_FRAMES * HOP]
