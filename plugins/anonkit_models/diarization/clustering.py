"""Speaker embeddings of short windows of speech, grouped by average-linkage clustering."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.cluster import hierarchy

from anonkit import Samples, SimilarityCalibration, SpeakerEmbedder, Turn, VoiceActivityDetector
from anonkit.evaluation import RATE, Array, unit
from anonkit.utils.masks import true_runs

_WINDOW, _HOP = 1.5, 0.75
"""Seconds."""
_SAME_SPEAKER = 0.55
"""Groups are one speaker above this cosine, from 0 for strangers to 1 within one utterance."""
_MIN_SPEECH = 2.0
"""Seconds. A smaller group is more often a laugh or two people at once than another speaker."""
_LONGEST_PAUSE = 1.0
"""Seconds of silence that a turn may hold."""
_MAX_CLUSTERED = 3000
"""Windows. The rest of a longer recording only joins the groups, which bounds memory."""


@dataclass(frozen=True)
class Window:
    """The seconds that a speaker embedding stands for."""

    start: float
    end: float
    embedding: Array


def cluster_windows(
    windows: list[Window], calibration: SimilarityCalibration, speakers: int | None = None
) -> list[Turn]:
    """Give each window to one speaker. They are numbered in the order in which they first speak."""
    labels = _cluster(windows, calibration, speakers) if len(windows) > 1 else [0] * len(windows)
    names = {label: f"speaker{n}" for n, label in enumerate(dict.fromkeys(labels), 1)}
    turns: list[Turn] = []
    for window, label in zip(windows, labels, strict=True):
        same_speaker = turns and turns[-1].speaker == names[label]
        close = same_speaker and window.start - turns[-1].end <= _LONGEST_PAUSE
        turns.append(Turn(turns.pop().start if close else window.start, window.end, names[label]))
    return turns


def embed_windows(
    vad: VoiceActivityDetector[Any], embedder: SpeakerEmbedder[Any], piece: tuple[int, Samples]
) -> list[Window]:
    """Return windows that cover the speech of a piece, which comes with its first sample."""
    offset, samples = piece
    windows = []
    for run in true_runs(vad.detect(samples)):
        start, stop = run.start, run.stop
        size = min(stop - start, round(_WINDOW * RATE))
        count = round((stop - start - size) / (_HOP * RATE)) + 1
        firsts = np.linspace(start, stop - size, count).astype(int)
        edges = (np.r_[start, (firsts[1:] + firsts[:-1] + size) / 2, stop] + offset) / RATE
        windows += [
            Window(float(begin), float(end), unit(embedder.embed(samples[first : first + size])))
            for first, begin, end in zip(firsts, edges[:-1], edges[1:], strict=True)
        ]
    return windows


def _cluster(
    windows: list[Window], calibration: SimilarityCalibration, speakers: int | None
) -> list[int]:
    embeddings = np.stack([window.embedding for window in windows])
    step = -(-len(windows) // _MAX_CLUSTERED)
    sample = embeddings[::step]
    seconds = step * np.array([window.end - window.start for window in windows[::step]])
    tree = hierarchy.linkage(sample, "average", "cosine")
    if speakers is None:
        groups = hierarchy.fcluster(
            tree, 1 - _threshold(windows, embeddings, calibration), "distance"
        )
    else:
        groups = _cut_for(speakers, tree, seconds)
    sizes = np.bincount(groups, seconds)
    kept = np.argsort(-sizes)[: speakers or max(1, int((sizes >= _MIN_SPEECH).sum()))]
    centres = unit(np.stack([sample[groups == group].mean(0) for group in kept if sizes[group]]))
    return [int(label) for label in (embeddings @ centres.T).argmax(1)]


def _threshold(
    windows: list[Window], embeddings: Array, calibration: SimilarityCalibration
) -> float:
    """Windows of one run of speech show how similar one voice is, for this model and room."""
    joined = np.array([a.end == b.start for a, b in pairwise(windows)])
    cosines = (embeddings[:-2] * embeddings[2:]).sum(1)[joined[:-1] & joined[1:]]
    stranger = float(embeddings.mean(0) @ calibration.stranger)
    same = float(np.median(np.r_[cosines, stranger + calibration.gap]))
    return stranger + _SAME_SPEAKER * (same - stranger)


def _cut_for(speakers: int, tree: Array, seconds: Array) -> Array:
    """Split until there are enough groups with `_MIN_SPEECH` each."""
    for count in range(speakers, min(len(seconds), speakers + 100) + 1):
        groups = hierarchy.fcluster(tree, count, "maxclust")
        if (np.bincount(groups, seconds) >= _MIN_SPEECH).sum() >= speakers:
            return np.asarray(groups)
    return np.asarray(hierarchy.fcluster(tree, speakers, "maxclust"))
