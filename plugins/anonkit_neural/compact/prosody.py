"""Prosody without the speaker's habits: two slow contours, and a learnt style vector."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from anonkit_neural import spectra, streaming
from anonkit_neural.compact.config import STYLE_WIDTH
from anonkit_neural.compact.decoder import LIVE_LOOKAHEAD
from anonkit_neural.compact.encoder import LIVE_DELAY, LIVE_LAG, WINDOW, totals
from anonkit_neural.layers import pair
from anonkit_neural.pitch import F0Track

NEUTRAL_RADIUS = 1.5
"""For `suppress_neutral`. Each of the style's numbers has unit variance."""
_INTONATION_FRAMES = 15
_LOUDNESS_FRAMES = 45
_SPARE_FRAMES = 2 * (LIVE_LAG + LIVE_LOOKAHEAD) - 1 - _INTONATION_FRAMES // 2
"""By which intonation, in a stream, is ready before the decoder's content."""
_LIVE_LOUDNESS_DELAY = _LOUDNESS_FRAMES // 2 - 2 * LIVE_LOOKAHEAD
"""Frames by which live loudness is late, so that nothing has to wait for it."""
_PRIOR_FRAMES, _PRIOR_VARIANCE = 20, 0.16
"""The F0 range that is assumed until enough has been heard."""
_PRIOR_STEPS = 10
"""Draws the style of very little speech toward a constant."""


def smooth(tracks: Tensor, frames: int = _INTONATION_FRAMES) -> Tensor:
    """A Hann-weighted moving average of (batch, frames)."""
    window = torch.hann_window(frames + 2, periodic=False, device=tracks.device)[1:-1]
    stretches = streaming.pad(tracks, frames // 2, frames // 2).unfold(-1, frames, 1)
    return (stretches * window).sum(-1) / window.sum()


def contours(samples: Tensor, f0: F0Track, speech: Tensor, live: Tensor) -> Tensor:
    """(batch, steps, 4): intonation without its height and range, and the speech's slow loudness.

    `speech` is each step's (batch, steps, 1) probability of not being silence.
    """
    height, voiced = f0.channels()[..., 0], f0.voiced
    count = totals(voiced, live)
    deviation = (height - totals(height * voiced, live) / count.clamp(min=1)).clamp(
        -2.2, 2.2
    ) * voiced
    variance = (totals(deviation.square(), live) + _PRIOR_FRAMES * _PRIOR_VARIANCE) / (
        count + _PRIOR_FRAMES
    )
    intonation = smooth(0.5 * deviation / variance.sqrt()) / (smooth(voiced) + 0.03)

    speech = speech[..., 0].repeat_interleave(2, 1)
    amplitude = streaming.delay(spectra.frame_power(samples).sqrt() / spectra.LEVEL, 2 * LIVE_LAG)
    density = smooth(speech, _LOUDNESS_FRAMES)
    amplitude = smooth(amplitude * speech, _LOUDNESS_FRAMES) / (density + 0.02)
    loudness = ((amplitude + 0.1).log() + 0.3) * (4 * density).clamp(max=1)
    if not streaming.is_active():
        delayed = F.pad(loudness, (_LIVE_LOUDNESS_DELAY, 0))[:, : loudness.shape[1]]
        loudness = torch.where(live[:, None], delayed, loudness)
    return pair(torch.stack([streaming.delay(intonation, _SPARE_FRAMES), loudness], -1))


def middle_states(states: Sequence[Tensor]) -> Tensor:
    """Two early layers of the encoder, which still describe how something is said."""
    layers = states[len(states) // 4], states[len(states) // 2]
    return torch.cat([F.layer_norm(layer, layer.shape[-1:]) for layer in layers], -1)


class StyleEncoder(nn.Module):
    """A few numbers for the manner of speaking, from the speech within the attention's window."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.1)
        self.enter = nn.Linear(2 * width, 192)
        self.leave = nn.Sequential(nn.Linear(192, 128), nn.GELU(), nn.Linear(128, STYLE_WIDTH))
        self.norm = nn.BatchNorm1d(STYLE_WIDTH, affine=False, momentum=0.02)

    def forward(self, states: Sequence[Tensor], speech: Tensor, live: Tensor) -> Tensor:
        hidden = F.gelu(self.enter(self.dropout(middle_states(states)))).float()
        hidden = streaming.delay(hidden, LIVE_DELAY)
        pooled = _window_sums(hidden * speech, live) / (_window_sums(speech, live) + _PRIOR_STEPS)
        style: Tensor = self.norm(self.leave(self.dropout(pooled)).float().mT)
        return streaming.delay(style.mT, LIVE_LOOKAHEAD)


def _window_sums(values: Tensor, live: Tensor) -> Tensor:
    steps = values.shape[1]
    sums = F.pad(streaming.pad(values, WINDOW), (0, 0, 0, WINDOW - 1)).cumsum(1)
    ends = torch.where(live[:, None, None], sums[:, WINDOW : WINDOW + steps], sums[:, -steps:])
    return ends - sums[:, :steps]


def suppress_neutral(style: Tensor, radius: float) -> Tensor:
    """Shrink style vectors within about `radius` of zero, which describe the speaker's habit."""
    return style * -torch.expm1(-((style.norm(dim=-1, keepdim=True) / radius) ** 4))
