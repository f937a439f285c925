"""A pitch tracker: autocorrelation candidates joined by Viterbi search (Boersma, 1993)."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from anonkit_neural import spectra, streaming
from anonkit_neural.layers import pair

LOWEST = 68.0
HIGHEST = 600.0
_CENTRE = 160.0
_CANDIDATES = 5
_FFT = 1024
_VOICING_THRESHOLD = 0.44
_SILENCE_THRESHOLD = 0.025
_OCTAVE_COST = 0.015
_OUTLIER_COST = 0.2
_JUMP_COST = 0.4
_SWITCH_COST = 0.14


class F0Track(NamedTuple):
    """(batch, frames) tensors at 100 frames a second."""

    f0: Tensor
    """Interpolated across unvoiced frames."""
    voiced: Tensor
    """One or zero."""

    def channels(self) -> Tensor:
        """(batch, frames, 2), scaled for a network."""
        return torch.stack([2 * torch.log2(self.f0 / _CENTRE), 2 * self.voiced - 1], -1)

    def f0_conditioning(self) -> Tensor:
        """The F0 input of a mel decoder: (batch, steps, harmonics and channels)."""
        return torch.cat([pair(spectra.harmonic_template(*self)), pair(self.channels())], -1)

    @classmethod
    def from_channels(cls, channels: Tensor) -> "F0Track":
        height, voicing = channels.float().unbind(-1)
        return cls((_CENTRE * torch.exp2(height / 2)).clamp(50, 800), (voicing > 0).float())


def track_pitch(samples: Tensor) -> F0Track:
    """Track (batch, samples) of 16 kHz audio."""
    octaves, scores = (part.cpu().numpy() for part in _candidates(samples))
    path = _best_path(octaves, scores)
    chosen = np.take_along_axis(octaves, path[..., None], -1)[..., 0]
    voiced = path > 0
    times = np.arange(path.shape[1])
    for row, known in zip(chosen, voiced, strict=True):
        row[:] = np.interp(times, times[known], row[known]) if known.any() else np.log2(_CENTRE)
    return F0Track(*(torch.tensor(x).to(samples) for x in (np.exp2(chosen), voiced)))


def _autocorrelation(frames: Tensor) -> Tensor:
    powers = spectra.power(torch.fft.rfft(frames, _FFT))
    lags: Tensor = torch.fft.irfft(powers)[..., : int(spectra.RATE / LOWEST) + 2]
    return lags / (lags[..., :1] + 1e-12)


def _candidates(samples: Tensor) -> tuple[Tensor, Tensor]:
    """Log2 pitch and score of each frame's candidates. The first stands for "unvoiced"."""
    window = spectra.hann(spectra.WINDOW, samples.device)
    frames = spectra.frame(samples)
    frames = (frames - frames.mean(-1, keepdim=True)) * window
    correlation = _autocorrelation(frames) / _autocorrelation(window)

    shortest = int(spectra.RATE / HIGHEST)
    left, middle, right = correlation[..., shortest - 1 :].unfold(-1, 3, 1).unbind(-1)
    index = torch.where((middle > left) & (middle >= right), middle, -1).topk(_CANDIDATES + 3)
    left, middle, right = (x.gather(-1, index.indices) for x in (left, middle, right))
    shift = ((right - left) / (2 * (2 * middle - left - right)).clamp(min=1e-6)).clamp(-0.5, 0.5)
    octaves = torch.log2(spectra.RATE / (index.indices + shortest + shift))
    strength = (index.values + (right - left) * shift / 4).clamp(max=1)
    scores, order = (strength + _OCTAVE_COST * (octaves - np.log2(_CENTRE))).topk(_CANDIDATES)
    octaves = octaves.gather(-1, order)

    peak = frames.abs().amax(-1)
    loudness = peak / (streaming.running_max(peak) + 1e-12)
    unvoiced = _VOICING_THRESHOLD + (2 - loudness / _SILENCE_THRESHOLD).clamp(min=0)
    trust = (scores[..., 0] - 0.6).clamp(min=1e-6) * (loudness + 1e-6)
    sums = streaming.running_sum(torch.stack([octaves[..., 0] * trust, trust], -1))[:, -1]
    usual = sums[:, 0] / sums[:, 1]
    scores = scores - _OUTLIER_COST * ((octaves - usual[:, None, None]).abs() - 0.8).clamp(min=0)
    return torch.cat([octaves[..., :1], octaves], -1), torch.cat([unvoiced[..., None], scores], -1)


def _best_path(octaves: NDArray[np.float32], scores: NDArray[np.float32]) -> NDArray[np.intp]:
    """In a stream, the search goes on from the last frame of the block before."""
    count, last = octaves.shape[1], streaming.slot()
    octaves, scores = octaves.swapaxes(0, 1), scores.swapaxes(0, 1)
    if last.value:
        octaves, scores = (
            np.concatenate(both) for both in zip(last.value, (octaves, scores), strict=True)
        )
    gains = -_JUMP_COST * np.abs(octaves[1:, :, :, None] - octaves[:-1, :, None, :])
    gains[..., 0, :] = gains[..., :, 0] = -_SWITCH_COST
    gains[..., 0, 0] = 0
    gains += scores[1:, :, :, None]
    totals = scores[0]
    for gain in gains:
        gain += totals[:, None, :]
        totals = gain.max(-1)
    last.value = octaves[-1:], totals[None] - totals.max()
    rows = np.arange(len(totals))
    path = [totals.argmax(-1)]
    for gain in gains[::-1]:
        path.append(gain[rows, path[-1]].argmax(-1))
    return np.stack(path[::-1], 1)[:, -count:]
