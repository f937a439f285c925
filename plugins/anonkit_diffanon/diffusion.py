"""Diffusion that predicts the clean signal: noising, condition dropout, guidance and DDIM.

Time runs from 0 (clean) to 1 (pure noise) on a cosine schedule.
"""

import itertools
import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import torch
from torch import Tensor


class Branch(NamedTuple):
    """Which optional conditions one pass of the denoiser sees. It always sees the content."""

    prosody: bool
    speaker: Literal["pseudo", "average", "none"]


def signal_and_noise(time: Tensor) -> tuple[Tensor, Tensor]:
    angle = time[:, None, None] * (math.pi / 2)
    return angle.cos(), angle.sin()


def add_noise(clean: Tensor, time: Tensor) -> Tensor:
    signal, noise = signal_and_noise(time)
    return signal * clean + noise * torch.randn_like(clean)


def draw_times(count: int, device: torch.device) -> Tensor:
    """Uniform, but over half are pure noise, where only the conditions can tell the words."""
    return (2.2 * torch.rand(count, device=device)).clamp(max=1)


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


def ddim(predict: Callable[[Tensor, Tensor], Tensor], noise: Tensor, steps: int) -> Tensor:
    """Deterministic sampling. `predict` maps a noisy signal and its times to the clean signal."""
    times = torch.linspace(1, 0, steps + 1, device=noise.device)[:, None].expand(-1, len(noise))
    x = noise
    for now, then in itertools.pairwise(times):
        clean = predict(x, now)
        (signal, spread), (next_signal, next_spread) = map(signal_and_noise, (now, then))
        x = next_signal * clean + next_spread * (x - signal * clean) / spread
    return x
