"""Replacing the speaker's rhythm while the clip keeps its length."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from anonkit_neural import analysis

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


def new_durations(content: Tensor, samples: Tensor, rng: np.random.Generator) -> Floats:
    """How long each step of one clip's content lasts in a new rhythm. They average one.

    Digital silence stays where it is, so no word moves into a span that is muted.
    """
    change = content.diff(dim=1, prepend=content[:, :1]).norm(dim=-1)
    pace = analysis.smooth(change, 5)[0].double().cpu().numpy() + 0.1
    quiet = (analysis.activity(samples)[0, :, 0] < 0.5).cpu().numpy()
    durations = np.ones(len(pace))
    for run in _runs(samples.view(len(pace), -1).any(1).cpu().numpy()):
        durations[run] = _rhythm(pace[run], quiet[run], rng)
    return durations


def _rhythm(pace: Floats, quiet: NDArray[np.bool_], rng: np.random.Generator) -> Floats:
    """Held sounds get shorter and hurried ones longer, the tempo wanders, and pauses are drawn."""
    count = len(pace)
    knots = np.arange(0, count + _PHRASE, _PHRASE)
    tempo = np.interp(np.arange(count), knots, rng.normal(0, _TEMPO_SPREAD, len(knots)))
    durations: Floats = pace**_EVENNESS * np.exp(tempo)

    paused = np.zeros(count, bool)
    for run in _runs(quiet):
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


def _runs(marks: NDArray[np.bool_]) -> list[slice]:
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2)]


def retime(track: Tensor, durations: Floats) -> Tensor:
    """Resample (batch, time, channels), at any multiple of the step rate, to new durations."""
    times = np.arange(track.shape[1])
    ends = np.repeat(durations, len(times) // len(durations)).cumsum()
    middles = ends - np.diff(ends, prepend=0) / 2
    source = torch.from_numpy(np.interp(times + 0.5, middles, times)).to(track)
    before = source.long()
    after = (before + 1).clamp(max=len(times) - 1)
    return torch.lerp(track[:, before], track[:, after], (source - before)[:, None])
