"""Data augmentation, so that the encoder learns to ignore the voice and the recording."""

import torch
from torch import Tensor

from anonkit_neural import spectra


def _uniform(like: Tensor, low: float, high: float) -> Tensor:
    return low + (high - low) * torch.rand(len(like), 1, device=like.device)


def _sometimes(share: float, changed: Tensor, unchanged: Tensor) -> Tensor:
    return torch.where(_uniform(changed, 0, 1) < share, changed, unchanged)


def _filter(samples: Tensor, response: Tensor) -> Tensor:
    filtered: Tensor = torch.fft.irfft(torch.fft.rfft(samples, _size(samples)) * response)
    return filtered[:, : samples.shape[1]]


def _size(samples: Tensor) -> int:
    return 1 << (samples.shape[1] + spectra.RATE).bit_length()


def _frequencies(samples: Tensor) -> Tensor:
    return torch.linspace(0, spectra.RATE / 2, _size(samples) // 2 + 1, device=samples.device)


def _colour(samples: Tensor, decibels: float) -> Tensor:
    """A smooth random frequency response."""
    position = torch.log1p(_frequencies(samples) / 300)
    waves = [torch.cos(k * position + _uniform(samples, 0, 6.3)) / k for k in (1, 2, 3, 4)]
    return 10 ** (torch.stack(waves).sum(0) * _uniform(samples, 0, decibels) / 20)


def noise_like(samples: Tensor) -> Tensor:
    """Hiss or rumble, at the speech level."""
    slope = (1 + _frequencies(samples) / 100) ** _uniform(samples, -1.2, 0)
    return spectra.normalize(_filter(torch.randn_like(samples), slope * _colour(samples, 8)))


def _reverberate(samples: Tensor) -> Tensor:
    seconds = torch.arange(spectra.RATE, device=samples.device) / spectra.RATE
    tail = 1000 ** (-seconds / _uniform(samples, 0.15, 0.8))
    tail = torch.nn.functional.normalize(tail * torch.randn_like(tail)) * _uniform(samples, 0.1, 1)
    tail[:, 0] = 1
    return _filter(samples, torch.fft.rfft(tail, _size(samples)))


def _telephone(samples: Tensor) -> Tensor:
    """A narrow band, then coarse mu-law steps in place of a speech codec's distortion."""
    frequencies = _frequencies(samples)
    band = torch.sigmoid((frequencies - _uniform(samples, 50, 320)) / 25)
    band = band * torch.sigmoid((_uniform(samples, 3300, 4200) - frequencies) / 40)
    levels = _uniform(samples, 2, 16)
    narrow = _filter(samples, band)
    coded = (torch.log1p(255 * narrow.abs()) * levels).round() / levels
    return _filter(narrow.sign() * torch.expm1(coded) / 255, band)


def degrade(samples: Tensor) -> Tensor:
    """Normalized audio as another room, microphone and line might have recorded it."""
    samples = _sometimes(0.25, _reverberate(samples), samples)
    samples = spectra.normalize(_filter(samples, _colour(samples, 7)))
    noise = noise_like(samples) * 10 ** (_uniform(samples, -40, -10) / 20)
    samples = _sometimes(0.4, samples + noise, samples)
    return spectra.normalize(_sometimes(0.15, _telephone(samples), samples))


def encoder_input(
    samples: Tensor, inside: Tensor, clean_share: float, warp: float
) -> tuple[Tensor, Tensor]:
    """Degraded audio, now and then with a second talker, and its warped log-mel frames.

    `inside` is false at steps that are padding.
    """
    other = samples.roll(1, 0) * 10 ** (_uniform(samples, -30, -14) / 20)
    degraded = degrade(_sometimes(0.1, samples + other, samples))
    samples = _sometimes(clean_share, samples, degraded) * inside.repeat_interleave(
        spectra.STRIDE, 1
    )
    mel = spectra.to_mel(_warp(spectra.power(spectra.stft(samples)), warp))
    return samples, mel + 0.35 * torch.randn_like(mel[:, :1, :1])


def spec_augment(mel: Tensor) -> Tensor:
    """Hide random bands and stretches of log-mel frames in some examples."""

    def stripes(length: int, count: int, widest: float) -> Tensor:
        centres, widths = torch.rand(2, len(mel), count, 1, device=mel.device)
        distances = (torch.arange(length, device=mel.device) - length * centres).abs()
        return torch.any(distances < widest / 2 * widths, 1)

    hidden = stripes(mel.shape[2], 2, 12)[:, None] | stripes(mel.shape[1], 6, 10)[..., None]
    chosen = _uniform(mel, 0, 1)[..., None] < 0.6
    return torch.where(hidden & chosen, mel.mean((1, 2), keepdim=True), mel)


def _warp(powers: Tensor, most: float) -> Tensor:
    """Stretch power spectra along frequency, which moves F0 and formants together."""
    bins, stretch = powers.shape[-1], _uniform(powers, -most, most)
    source = torch.arange(bins, device=powers.device) * _sometimes(0.8, stretch, 0 * stretch).exp()
    source = source.clamp(max=bins - 1.001)[:, None].expand_as(powers)
    below = source.long()
    return torch.lerp(powers.gather(-1, below), powers.gather(-1, below + 1), source - below)
