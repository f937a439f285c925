"""The log-mel spectrum that Whisper takes."""

import kaldi_native_fbank
import numpy as np
from numpy.typing import NDArray

from anonkit import Samples

HOP = 160
_WINDOW = 400
_RANGE = 8
"""Decades of power below the peak."""


class Spectrum:
    def __init__(self, bands: int) -> None:
        mel = kaldi_native_fbank.MelBanksOptions()
        mel.num_bins, mel.low_freq, mel.is_librosa = bands, 0, True
        frame = kaldi_native_fbank.FrameExtractionOptions()
        frame.round_to_power_of_two = False
        self._filters = kaldi_native_fbank.MelBanks(mel, frame).get_matrix()
        self._window = np.hanning(_WINDOW + 1)[:-1].astype(np.float32)

    def of(self, samples: Samples) -> NDArray[np.float32]:
        """Return the shape (1, bands, frames)."""
        padded = np.pad(samples, _WINDOW // 2, "reflect")
        frames = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::HOP][:-1]
        power = np.abs(np.fft.rfft(frames * self._window)) ** 2
        level = np.log10(np.maximum(self._filters @ power.T, 1e-10))
        return np.ascontiguousarray(np.maximum(level, level.max() - _RANGE)[None] / 4 + 1, "f4")
