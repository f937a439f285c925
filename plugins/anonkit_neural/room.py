"""New background noise, as loud as a recording's own.

How far a voice rises above its room tells a listener whether it shouts or murmurs. Only the outline
of the background's spectrum is taken from the recording, and from a quiet room nothing at all.
"""

import math

from torch import Tensor

from anonkit_neural import spectra

_QUIET_SHARE = 0.12
"""The quietest frames, which are taken to hold no speech."""
_TERMS = 5
_CLEAN = 10 ** (-34 / 10)
"""Noise power, relative to the speech, that is left out."""


def room_tone(samples: Tensor, noise: Tensor) -> Tensor:
    """Shape white `noise` like the background of (1, samples) normalized audio, if not silent."""
    powers = spectra.power(spectra.stft(samples))[0]
    quietest = powers.sum(1).topk(math.ceil(_QUIET_SHARE * len(powers)), largest=False).indices
    outline = spectra.outline(spectra.to_mel(powers[quietest].mean(0)), _TERMS)
    gains = spectra.log_gains(outline).exp()
    level = gains.square().mean() / spectra.LEVEL**2
    gains = gains * (1 - _CLEAN / level).clamp(min=0).sqrt()
    return spectra.istft(spectra.stft(noise) * gains * powers.any(1, keepdim=True))
