"""Framing, log-mel spectra and level. Tensors are (batch, samples) or (batch, frames, channels)."""

import functools
import math

import torch
import torch.nn.functional as F
from torch import Tensor

from anonkit_neural import streaming

RATE = 16000
HOP = 160
STRIDE = 2 * HOP
"""Samples per step of the content encoder. Clips are padded to a multiple of it."""
WINDOW = 640
BINS = WINDOW // 2 + 1
BANDS = 80
FLOOR = 1e-8
LEVEL = 0.1
"""The speech level at which every network works."""
_ENVELOPE_TERMS = 24
"""Cepstral coefficients that keep the formants and drop the harmonics."""


@functools.cache
def hann(size: int, device: torch.device) -> Tensor:
    return torch.hann_window(size, device=device)


@functools.cache
def mel_filters(size: int, bands: int, device: torch.device) -> Tensor:
    """(bins, bands) triangles of equal area on Slaney's scale, as Whisper expects."""
    step = math.log(6.4) / 27
    mels = torch.linspace(0, 15 + math.log(RATE / 2000) / step, bands + 2)
    edges = torch.where(mels < 15, mels * 200 / 3, 1000 * torch.exp((mels - 15) * step))
    low, centre, high = edges[:-2], edges[1:-1], edges[2:]
    frequencies = torch.linspace(0, RATE / 2, size // 2 + 1)[:, None]
    triangles = torch.minimum(
        (frequencies - low) / (centre - low), (high - frequencies) / (high - centre)
    )
    return (triangles.clamp(min=0) * 2 / (high - low)).to(device)


def frame(samples: Tensor, size: int = WINDOW, hop: int = HOP) -> Tensor:
    """One stretch of `size` samples centred on the start of each hop.

    In a stream, frames of the default size run one frame late.
    """
    after = size // 2 - (hop if streaming.is_active() else 1)
    return streaming.pad(samples, size // 2, after, samples.ndim - 1).unfold(-1, size, hop)


def stft(samples: Tensor, size: int = WINDOW, hop: int = HOP) -> Tensor:
    spectrum: Tensor = torch.fft.rfft(frame(samples, size, hop) * hann(size, samples.device))
    return spectrum


def istft(spectrum: Tensor) -> Tensor:
    """Invert `stft`. Unlike `torch.istft`, this can be recorded in a CUDA graph."""
    window = hann(WINDOW, spectrum.device)
    count = spectrum.shape[1]

    def overlap_add(frames: Tensor) -> Tensor:
        hops = torch.split(frames, HOP, -1)
        shifted = [F.pad(hop, (0, 0, i, len(hops) - 1 - i)) for i, hop in enumerate(hops)]
        return torch.stack(shifted).sum(0).flatten(-2)[..., WINDOW // 2 :][..., : count * HOP]

    weight = overlap_add(window.square().expand(count, -1))
    return overlap_add(torch.fft.irfft(spectrum) * window) / weight


def power(spectrum: Tensor) -> Tensor:
    return spectrum.real.square() + spectrum.imag.square()


def to_mel(powers: Tensor, bands: int = BANDS) -> Tensor:
    """Log10 mel power of a power spectrum."""
    with torch.autocast(powers.device.type, enabled=False):
        filters = mel_filters(2 * powers.shape[-1] - 2, bands, powers.device)
        return torch.log10(powers @ filters + FLOOR)


def log_mel(samples: Tensor) -> Tensor:
    return to_mel(power(stft(samples)))


def log_gains(mel: Tensor) -> Tensor:
    """The natural log of the gain in each bin that gives unit white noise these mel frames."""
    filters = mel_filters(WINDOW, BANDS, mel.device)
    filters = torch.cat([filters[1:2], filters[1:-1], filters[-2:-1]])
    white = math.log10(3 / 8 * WINDOW**2 / RATE)
    with torch.autocast(mel.device.type, enabled=False):
        return (mel - white) @ F.normalize(filters, 1, -1).T * (math.log(10) / 2)


def cepstral_smooth(mel: Tensor, terms: int = _ENVELOPE_TERMS) -> Tensor:
    """The spectral envelope of each frame, from its first cepstral coefficients."""
    bands = torch.arange(BANDS, device=mel.device)[:, None] + 0.5
    cosines = torch.cos(math.pi / BANDS * bands * torch.arange(terms, device=mel.device))
    cosines = F.normalize(cosines, dim=0)
    return mel @ cosines @ cosines.T


def standardize(mel: Tensor) -> Tensor:
    """Bring log-mel frames of speech at `LEVEL` to about zero mean and unit variance."""
    return (mel + 3.5) / 1.5


def unstandardize(frames: Tensor) -> Tensor:
    return frames * 1.5 - 3.5


def frame_power(samples: Tensor) -> Tensor:
    return frame(samples, STRIDE).var(-1, correction=0)


def speech_level(samples: Tensor) -> Tensor:
    """(batch, 1) root mean square with loud frames weighted up, so that pauses do not count."""
    amplitude = frame_power(samples).double().sqrt()
    mean = amplitude.pow(3).sum(1, keepdim=True) / (amplitude.sum(1, keepdim=True) + 1e-30)
    return mean.sqrt().float()


def normalize(samples: Tensor) -> Tensor:
    return samples * (LEVEL / speech_level(samples).clamp(min=1e-7))


def harmonic_template(f0: Tensor, voiced: Tensor) -> Tensor:
    """The ripple that harmonics of `f0` leave in log-mel frames; zero where unvoiced."""
    frequencies = torch.linspace(0, RATE / 2, BINS, device=f0.device)
    f0 = f0[..., None]
    offset = frequencies - (frequencies / f0).round().clamp(min=1) * f0
    lobes = torch.exp(-(offset / 21).square().clamp(max=20)) * f0 / 37 + 0.02
    return (to_mel(lobes) + math.log10(RATE / WINDOW)) * voiced[..., None]
