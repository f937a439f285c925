"""Diffusion that predicts the clean signal: noising, condition dropout, guidance and DDIM.

Time runs from 0 (clean) to 1 (pure noise).
"""

import itertools
import math
from collections.abc import Callable
from typing import Literal, NamedTuple, Protocol

import torch
from torch import Tensor

from anonkit_neural.voices import VoicePool

Predict = Callable[[Tensor, Tensor], Tensor]
"""From a noisy signal and its times to the clean signal."""


class Branch(NamedTuple):
    """Which optional conditions one pass of the denoiser sees. It always sees the content."""

    prosody: bool
    speaker: Literal["pseudo", "average", "none"]


class Noise(Protocol):
    """A noise schedule."""

    def signal_and_noise(self, time: Tensor) -> tuple[Tensor, Tensor]:
        """The (batch, 1, 1) amplitudes of the two at (batch,) times."""

    def draw_times(self, count: int, device: torch.device) -> Tensor:
        """Times to train on."""


class CosineNoise:
    def signal_and_noise(self, time: Tensor) -> tuple[Tensor, Tensor]:
        angle = time[:, None, None] * (math.pi / 2)
        return angle.cos(), angle.sin()

    def draw_times(self, count: int, device: torch.device) -> Tensor:
        """Uniform, but over half are pure noise, where only the conditions can tell the words."""
        return (2.2 * torch.rand(count, device=device)).clamp(max=1)


class LinearNoise:
    """The paper's: levels that each add a variance, which rises evenly from 0.0001 to 0.02."""

    LEVELS = 1000

    def signal_and_noise(self, time: Tensor) -> tuple[Tensor, Tensor]:
        added = torch.linspace(1e-4, 0.02, self.LEVELS, device=time.device)
        log_powers = torch.cat([added.new_zeros(1), torch.log1p(-added).cumsum(0)])
        log_power = log_powers[(time * self.LEVELS).round().long(), None, None]
        return (log_power / 2).exp(), (-log_power.expm1()).sqrt()

    def draw_times(self, count: int, device: torch.device) -> Tensor:
        return torch.randint(1, self.LEVELS + 1, (count,), device=device) / self.LEVELS


COSINE, LINEAR = CosineNoise(), LinearNoise()


def add_noise(clean: Tensor, time: Tensor, schedule: Noise = COSINE) -> Tensor:
    signal, noise = schedule.signal_and_noise(time)
    return signal * clean + noise * torch.randn_like(clean)


def drop_conditions(count: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Whether each example keeps its prosody, and its speaker: 50% both, 30% speaker, 20% neither.

    Prosody never appears without the speaker, or the model would learn to read identity from it.
    """
    draw = torch.rand(count, device=device)
    return draw < 0.5, draw < 0.8


def guidance(w_pro: float, w_spk: float) -> dict[Branch, float]:
    """Weights of the passes whose sum is the guided prediction; passes of weight 0 are left out.

    With f(prosody, speaker) and the pseudo-speaker s, the prediction is
    f(0, s) + w_pro * (f(p, s) - f(0, s)) + push * (f(0, s) - f(0, 0)).
    The push fades as `w_pro` rises, because it works against emotion along with the source's voice.
    """
    push = w_spk * (1 - w_pro) ** 2
    weights = {
        Branch(prosody=True, speaker="pseudo"): w_pro,
        Branch(prosody=False, speaker="pseudo"): 1 - w_pro + push,
        Branch(prosody=False, speaker="none"): -push,
    }
    return {branch: weight for branch, weight in weights.items() if weight}


def source_guidance(w_pro: float, w_src: float) -> dict[Branch, float]:
    """Weights of the passes that cancel what the content betrays of its speaker.

    Given no speaker, the denoiser guesses one from the content. So f(0, 0) - f(0, average voice)
    is the source's voice as far as it has leaked, and that is subtracted. Some emotion goes with
    it, so this too fades as `w_pro` rises.
    """
    if not (push := w_src * (1 - w_pro)):
        return {}
    return {
        Branch(prosody=False, speaker="average"): push,
        Branch(prosody=False, speaker="none"): -push,
    }


def guiding_speakers(pseudo: Tensor, pool: VoicePool) -> dict[str, Tensor]:
    """The speaker embeddings that a `Branch` can name."""
    average = pool.average().expand_as(pseudo)
    return {"pseudo": pseudo, "average": average, "none": torch.zeros_like(pseudo)}


def mix(weights: dict[Branch, float], outputs: dict[Branch, Tensor]) -> Tensor:
    """The weighted sum of the denoiser's passes."""
    return torch.stack([weight * outputs[branch] for branch, weight in weights.items()]).sum(0)


def ddim(predict: Predict, noise: Tensor, steps: int, schedule: Noise = COSINE) -> Tensor:
    """Deterministic sampling."""
    times = torch.linspace(1, 0, steps + 1, device=noise.device)[:, None].expand(-1, len(noise))
    x = noise
    for now, then in itertools.pairwise(times[:-1]):
        clean = predict(x, now)
        (signal, spread), (next_signal, next_spread) = map(schedule.signal_and_noise, (now, then))
        x = next_signal * clean + next_spread * (x - signal * clean) / spread
    return predict(x, times[-2])
