"""Replacing the speaker's rhythm while the clip keeps its length."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from anonkit.utils.masks import true_runs
from anonkit_neural.compact.prosody import smooth
from anonkit_neural.layers import unit_power

Floats = NDArray[np.float64]

_SHORTEST_PAUSE = 8
"""Steps. A shorter silence is part of a consonant."""
_PHRASE = 12
"""Steps between changes of the random tempo."""
_TEMPO_SPREAD = 0.15
_EVENNESS = 0.5
_USUAL_PAUSE = 15
_PAUSE_SPREAD = 0.4
_MOST_STRETCH = 1.2
"""Speech as a whole gets no faster or slower than this. Pauses take up the rest."""


def replace_rhythm(
    tracks: list[Tensor],
    content: Tensor,
    pauses: Tensor,
    samples: Tensor,
    w_dur: float,
    rng: np.random.Generator,
) -> list[Tensor]:
    """Retime one clip's (1, time, ...) tracks, keeping the share `w_dur` of its own rhythm."""
    if w_dur == 1:
        return tracks
    durations = new_durations(content, pauses, samples, rng)
    return [retime(track, durations + w_dur * (1 - durations)) for track in tracks]


def new_durations(
    content: Tensor, pauses: Tensor, samples: Tensor, rng: np.random.Generator
) -> Floats:
    """How long each step of the content lasts in a new rhythm. They average one.

    Digital silence stays where it is, so no word moves into a span that is muted.
    """
    change = unit_power(content).diff(dim=1, prepend=unit_power(content[:, :1])).norm(dim=-1)
    pace = smooth(change, 9)[0].double().cpu().numpy()
    pace = pace / (pace.mean() + 1e-9) + 0.1
    quiet, durations = pauses.cpu().numpy(), np.ones(len(pace))
    for run in true_runs(samples.view(len(pace), -1).any(1).cpu().numpy()):
        durations[run] = _rhythm(pace[run], quiet[run], rng)
    return durations


def _rhythm(pace: Floats, quiet: NDArray[np.bool_], rng: np.random.Generator) -> Floats:
    """Held sounds get shorter and hurried ones longer, the tempo wanders, and pauses are drawn."""
    count = len(pace)
    knots = np.arange(0, count + _PHRASE, _PHRASE)
    tempo = np.interp(np.arange(count), knots, rng.normal(0, _TEMPO_SPREAD, len(knots)))
    durations: Floats = pace**_EVENNESS * np.exp(tempo)

    paused = np.zeros(count, bool)
    for run in true_runs(quiet):
        if (length := run.stop - run.start) >= _SHORTEST_PAUSE:
            paused[run] = True
            durations[run] = _USUAL_PAUSE * rng.lognormal(0, _PAUSE_SPREAD) / length
    if paused.all() or not paused.any():
        return durations / float(durations.mean())
    spoken = (~paused).sum()
    share = spoken / (spoken + durations[paused].sum())
    talking = np.clip(share * count, spoken / _MOST_STRETCH, spoken * _MOST_STRETCH)
    for part, total in ((~paused, talking), (paused, count - talking)):
        durations[part] *= total / durations[part].sum()
    return durations


def retime(track: Tensor, durations: Floats) -> Tensor:
    """Resample (1, time, ...), at any multiple of the step rate, to new durations."""
    times = np.arange(track.shape[1])
    ends = np.repeat(durations, len(times) // len(durations)).cumsum()
    middles = ends - np.diff(ends, prepend=0) / 2
    source = torch.from_numpy(np.interp(times + 0.5, middles, times)).to(track)
    before = source.long()
    after = (before + 1).clamp(max=len(times) - 1)
    fractions = (source - before).view(-1, *[1] * (track.ndim - 2))
    return torch.lerp(track[:, before], track[:, after], fractions)
