"""Undoing a pitch shift, a formant shift or a McAdams transform, as an attacker would.

An attacker tries every setting. With the original at hand, it is enough to try the one that best
maps the original's spectrogram onto the output's, which costs one speaker embedding.
"""

from dataclasses import dataclass

import numpy as np
import soxr
from scipy import fft, signal

from anonkit.evaluation import RATE, Array
from anonkit.interfaces import Samples

_STFT = signal.ShortTimeFFT(signal.get_window("hann", 640), 160, RATE, mfft=1024)
_BINS = np.arange(_STFT.f_pts)

# Ranges of cepstral coefficients.
_ENVELOPE, _ENVELOPE_DETAIL, _HARMONICS = slice(0, 32), slice(18, 48), slice(48, None)
# Ranges of bins: about 100 to 1500 Hz, 200 to 3400 Hz, and 1900 to 6200 Hz.
_F0_BAND, _FORMANT_BAND, _HIGH_BAND = slice(6, 100), slice(12, 220), slice(120, 400)

# Each row of a table of warps gives, for each bin of the original, the bin that it moves to.
_SEMITONES = np.arange(-13, 13.1, 0.1)
_SCALINGS = 2 ** (_SEMITONES[:, None] / 12) * _BINS
_BINS_PER_RADIAN = _BINS[-1] / np.pi
_MCADAMS = _BINS_PER_RADIAN * (_BINS / _BINS_PER_RADIAN) ** np.arange(0.3, 1, 0.01)[:, None]
_FORMANT_WARPS = np.r_[_SCALINGS, _MCADAMS]


@dataclass(frozen=True)
class Transform:
    """How an output's frequencies follow from its original's."""

    f0_ratio: float
    formant_warp: Array
    fit: float
    """The correlation of the fine detail at high frequencies, which the words and the intonation
    do not determine. It is under 0.15 for speech that was synthesized in another voice."""


def estimate_transform(original: Samples, output: Samples) -> Transform:
    """Take two versions of the same speech, equally long."""
    spectrograms = np.stack([_log_magnitude(_STFT.stft(each)) for each in (original, output)])
    peaks = spectrograms[0].max(0)
    loud = spectrograms[..., peaks >= np.percentile(peaks, 30)]
    cutoff = min(map(_fill_above_cutoff, loud))
    harmonics = _lifter(loud, _HARMONICS)
    f0_fits = _correlations(harmonics, _SCALINGS, _F0_BAND)
    harmonic_fits = _correlations(harmonics, _SCALINGS, _HIGH_BAND)
    envelope_fits = _correlations(_lifter(loud, _ENVELOPE), _FORMANT_WARPS, _FORMANT_BAND)
    detail_fits = _correlations(_lifter(loud, _ENVELOPE_DETAIL), _FORMANT_WARPS, _HIGH_BAND)
    shift, warp = (f0_fits + harmonic_fits).argmax(), (envelope_fits + detail_fits).argmax()

    # A narrow band leaves more to chance, and any method that keeps F0 keeps some harmonics.
    band_share = min(1, (cutoff - _HIGH_BAND.start) / (_HIGH_BAND.stop - _HIGH_BAND.start))
    fit = max(detail_fits[warp] * band_share**0.5, harmonic_fits[shift] - 0.2)
    # Time stretching blurs the detail. But only resampling moves formants far, and as far as F0.
    if abs(_SEMITONES[shift]) > 3.5 and abs(shift - warp) <= 3:
        fit = max(fit, f0_fits[shift])
    return Transform(float(2 ** (_SEMITONES[shift] / 12)), _FORMANT_WARPS[warp], float(fit))


def invert(output: Samples, transform: Transform) -> Samples:
    """Filter the formants into place, then resample to restore F0. That changes the duration."""
    spectrum = _STFT.stft(output)
    envelope = _lifter(_log_magnitude(spectrum), _ENVELOPE)
    warp = np.interp(_BINS / transform.f0_ratio, _BINS, transform.formant_warp)
    filtered = _STFT.istft(spectrum * np.exp(envelope[_nearest(warp)] - envelope), k1=len(output))
    return np.asarray(soxr.resample(filtered, RATE, RATE * transform.f0_ratio), np.float32)


def _fill_above_cutoff(spectrogram: Array) -> int:
    """Level the bins above the cutoff of a telephone or a codec, and return the first of them.

    The step there would look like detail that both versions share.
    """
    average = spectrogram.mean(1)
    cutoff = _BINS[average >= average.min() + 0.5].max(initial=0)
    last = max(cutoff - 20, _HIGH_BAND.start + 60)
    spectrogram[last:] = spectrogram[last - 20 : last].mean(0)
    return int(last)


def _log_magnitude(spectrum: Array) -> Array:
    magnitude = np.abs(spectrum).astype(np.float32)
    return np.asarray(np.log(magnitude + 1e-4 * magnitude.max() + 1e-9))


def _lifter(log_magnitude: Array, kept: slice) -> Array:
    cepstrum = fft.dct(log_magnitude, 1, axis=-2)
    return np.asarray(fft.idct(cepstrum * np.isin(_BINS, _BINS[kept])[:, None], 1, axis=-2))


def _nearest(bins: Array) -> Array:
    return np.asarray(bins.round().clip(max=_BINS[-1]), int)


def _correlations(spectrograms: Array, warps: Array, band: slice) -> Array:
    """Return, for each warp, how well two spectrograms shaped (bin, frame) agree in a band."""
    before, after = spectrograms - spectrograms.mean(-1, keepdims=True)
    before = before[band] - before[band].mean(0)
    targets = _nearest(warps[:, band])
    products = (before @ after.T)[np.arange(len(before)), targets].sum(1)
    # The variance of each warped band about its frames' means, without warping the spectrogram.
    counts = np.stack([np.bincount(row, minlength=len(after)) for row in targets])
    variances = counts @ (after**2).sum(1) - ((counts @ after) ** 2).sum(1) / len(before)
    return np.asarray(products / (np.sqrt(variances.clip(0) * (before**2).sum()) + 1e-6))
