"""Who speaks when: speaker vectors of short windows of speech, grouped by their cosines."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.cluster import hierarchy

from anonkit.annotations.turns import Turn
from anonkit.audio import Recording
from anonkit.check.scale import Scale
from anonkit.check.streams import pieces, runs
from anonkit.evaluation import RATE, Array, unit
from anonkit.interfaces import Listener, Samples
from anonkit.utils.parallel import default_workers, map_ahead

_WINDOW, _HOP = 1.5, 0.75
"""Seconds."""
_SPLIT = 0.55
"""Groups are one speaker above this cosine, from 0 for strangers to 1 for one breath of speech."""
_LEAST_SPEECH = 2.0
"""Seconds. A smaller group is more often a laugh or two people at once than another speaker."""
_LONGEST_PAUSE = 1.0
"""Seconds of silence that a turn may hold."""
_MOST_GROUPED = 3000
"""Windows. The rest of a longer recording only joins the groups, which bounds memory."""


@dataclass(frozen=True)
class Window:
    """The seconds that a speaker vector stands for."""

    start: float
    end: float
    vector: Array


def hear_windows(
    recording: Recording,
    listener: Listener[Any],
    pool: Executor,
    progress: Callable[[float], None] = lambda _: None,
) -> list[Window]:
    """Return windows that cover all speech, telling `progress` of each fraction that is done."""
    windows: list[Window] = []
    work = partial(_hear, listener)
    for length, heard in map_ahead(pool, work, pieces(recording, 30), default_workers):
        windows += heard
        progress(length / recording.length_at(RATE))
    return windows


def find_turns(windows: list[Window], scale: Scale, speakers: int | None = None) -> list[Turn]:
    """Give each window to one speaker. They are numbered in the order in which they first speak."""
    labels = _group(windows, scale, speakers) if len(windows) > 1 else [0] * len(windows)
    names = {label: f"speaker{n}" for n, label in enumerate(dict.fromkeys(labels), 1)}
    turns: list[Turn] = []
    for window, label in zip(windows, labels, strict=True):
        goes_on = turns and turns[-1].speaker == names[label]
        close = goes_on and window.start - turns[-1].end <= _LONGEST_PAUSE
        turns.append(Turn(turns.pop().start if close else window.start, window.end, names[label]))
    return turns


def _hear(listener: Listener[Any], piece: tuple[int, Samples]) -> tuple[int, list[Window]]:
    offset, samples = piece
    windows = []
    for start, stop in runs(listener.speech(samples)):
        size = min(stop - start, round(_WINDOW * RATE))
        count = round((stop - start - size) / (_HOP * RATE)) + 1
        firsts = np.linspace(start, stop - size, count).astype(int)
        edges = (np.r_[start, (firsts[1:] + firsts[:-1] + size) / 2, stop] + offset) / RATE
        windows += [
            Window(float(begin), float(end), unit(listener.voice(samples[first : first + size])))
            for first, begin, end in zip(firsts, edges[:-1], edges[1:], strict=True)
        ]
    return len(samples), windows


def _group(windows: list[Window], scale: Scale, speakers: int | None) -> list[int]:
    vectors = np.stack([window.vector for window in windows])
    step = -(-len(windows) // _MOST_GROUPED)
    some = vectors[::step]
    seconds = step * np.array([window.end - window.start for window in windows[::step]])
    tree = hierarchy.linkage(some, "average", "cosine")
    if speakers is None:
        groups = hierarchy.fcluster(tree, 1 - _threshold(windows, vectors, scale), "distance")
    else:
        groups = _cut_for(speakers, tree, seconds)
    sizes = np.bincount(groups, seconds)
    kept = np.argsort(-sizes)[: speakers or max(1, int((sizes >= _LEAST_SPEECH).sum()))]
    centres = unit(np.stack([some[groups == group].mean(0) for group in kept if sizes[group]]))
    return [int(label) for label in (vectors @ centres.T).argmax(1)]


def _threshold(windows: list[Window], vectors: Array, scale: Scale) -> float:
    """Windows of one run of speech show how alike one voice is, to this model and in this room."""
    joined = np.array([a.end == b.start for a, b in pairwise(windows)])
    cosines = (vectors[:-2] * vectors[2:]).sum(1)[joined[:-1] & joined[1:]]
    stranger = float(vectors.mean(0) @ scale.stranger)
    same = float(np.median(np.r_[cosines, stranger + scale.gap]))
    return stranger + _SPLIT * (same - stranger)


def _cut_for(speakers: int, tree: Array, seconds: Array) -> Array:
    """Split until there are enough groups that are not scraps."""
    for count in range(speakers, min(len(seconds), speakers + 100) + 1):
        groups = hierarchy.fcluster(tree, count, "maxclust")
        if (np.bincount(groups, seconds) >= _LEAST_SPEECH).sum() >= speakers:
            return np.asarray(groups)
    return np.asarray(hierarchy.fcluster(tree, speakers, "maxclust"))
