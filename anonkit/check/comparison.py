"""One channel of an output against its original at equal times: voice, words and silences."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from anonkit.audio import Recording
from anonkit.check import similarity, streams
from anonkit.check.calibration import SimilarityCalibration
from anonkit.check.findings import Kind, Passage, Stretch
from anonkit.check.inversion import estimate_transform, invert
from anonkit.check.words import WordChecker, WordLoss
from anonkit.evaluation import RATE, Array, unit
from anonkit.interfaces import Samples, SpeakerEmbedder, VoiceActivityDetector
from anonkit.utils.masks import true_runs
from anonkit.utils.parallel import default_workers, map_ahead

_PIECE_SECONDS = 12
_LOUD_DB = -45
_SHORTEST_SILENCED = 0.15
"""Seconds of loud speech."""
_WORTH_INVERTING = 0.15
"""A transform with a lower fit is no better than chance, so its inverse is not embedded."""


@dataclass(frozen=True)
class Models:
    vad: VoiceActivityDetector[Any]
    embedder: SpeakerEmbedder[Any]
    calibration: Callable[[int], SimilarityCalibration]
    """Takes the sample rate."""
    words: WordChecker | None


@dataclass
class Comparison:
    stretches: list[Stretch] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    word_losses: list[WordLoss] = field(default_factory=list)


class _Embeddings(NamedTuple):
    """One stretch. `restored` is the output with the transform that fits best undone."""

    start: float
    end: float
    original: Array
    output: Array
    restored: Array
    fit: float


class _Piece(NamedTuple):
    start: float
    end: float
    silenced: list[tuple[float, float]]
    embeddings: list[_Embeddings]
    words: WordLoss


def compare(
    original: Recording,
    output: Recording,
    models: Models,
    pool: Executor,
    progress: Callable[[float], None],
) -> Comparison:
    """Compare two recordings of one length, telling `progress` of each further second."""
    reader = streams.StreamReader(streams.normalized_blocks(output))
    originals = streams.split_at_pauses(streams.normalized_blocks(original), _PIECE_SECONDS)
    pairs = ((at, samples, reader.read(at, len(samples))) for at, samples in originals)
    result, embeddings = Comparison(), []
    silenced: list[tuple[float, float]] = []
    for piece in map_ahead(pool, partial(_analyze, models), pairs, default_workers):
        embeddings += piece.embeddings
        result.word_losses.append(piece.words)
        if piece.words.lost:
            result.passages.append(_lost_passage(piece))
        for start, end in piece.silenced:
            continues = silenced and start - silenced[-1][1] < _SHORTEST_SILENCED
            silenced.append((silenced.pop()[0] if continues else start, end))
        progress(piece.end - piece.start)
    result.passages += [Passage(kind="silenced", start=a, end=b, weight=b - a) for a, b in silenced]
    if embeddings:
        calibration = models.calibration(min(original.rate, output.rate, RATE))
        result.stretches, passages = _compare_voices(embeddings, calibration)
        result.passages += passages
    return result


def _analyze(models: Models, pair: tuple[int, Samples, Samples]) -> _Piece:
    offset, before, after = pair
    speech = models.vad.detect(before)
    loud = speech & (streams.sample_levels(before) > _LOUD_DB)
    silenced = []
    for run in streams.silences(after):
        if loud[run].sum() >= _SHORTEST_SILENCED * RATE:
            silenced.append(((offset + run.start) / RATE, (offset + run.stop) / RATE))
            speech[run] = False
    embeddings = []
    for indices in similarity.split_speech(speech):
        start, end = (offset + indices[[0, -1]]) / RATE
        old, new = before[indices], after[indices]
        original = unit(models.embedder.embed(old))
        output = restored = unit(models.embedder.embed(new))
        if (transform := estimate_transform(old, new)).fit >= _WORTH_INVERTING:
            restored = unit(models.embedder.embed(invert(new, transform)))
        embeddings.append(_Embeddings(start, end, original, output, restored, transform.fit))
    words = WordLoss()
    if models.words and speech.sum() >= _SHORTEST_SILENCED * RATE:
        words = models.words.compare(streams.mute_like(before, after), after)
    return _Piece(offset / RATE, (offset + len(before)) / RATE, silenced, embeddings, words)


def _lost_passage(piece: _Piece) -> Passage:
    lost, count = piece.words.lost, piece.words.count
    return Passage(
        kind="words",
        start=piece.start + max(0, lost[0].start - 0.3),
        end=min(piece.end, piece.start + lost[-1].end + 0.3),
        weight=len(lost) / (count + 5),
        detail=f"{len(lost)} of {count}",
        lost=tuple(word.text for word in lost),
    )


def _compare_voices(
    embeddings: list[_Embeddings], calibration: SimilarityCalibration
) -> tuple[list[Stretch], list[Passage]]:
    starts, ends, original, output, restored, fits = map(np.array, zip(*embeddings, strict=True))
    reversible = similarity.reversible(original, restored, fits, calibration)
    if len(embeddings) == 1:
        passage = Passage(kind="reversible", start=starts[0], end=ends[0])
        return [], [passage] * int(reversible[0])
    plain = similarity.similarities(original, output, calibration)
    values = np.maximum(plain, similarity.similarities(original, restored, calibration))
    kinds: dict[Kind, Array] = {
        "voice": similarity.recognizable(plain),
        "reversible": reversible | similarity.recognizable(values),
        "alike": values >= similarity.SIMILAR,
    }
    stretches = [
        Stretch(start=start, end=end, similarity=value)
        for start, end, value in zip(starts, ends, values, strict=True)
    ]
    return stretches, list(_voice_passages(stretches, kinds))


def _voice_passages(stretches: list[Stretch], kinds: dict[Kind, Array]) -> Iterator[Passage]:
    """Each stretch is reported under the first of its kinds."""
    reported = np.zeros(len(stretches), bool)
    for kind, found in kinds.items():
        for run in true_runs(found & ~reported):
            part = stretches[run]
            mean = float(np.clip([stretch.similarity for stretch in part], 0, 1).mean())
            detail = f"similarity {mean:.0%}"
            yield Passage(
                kind=kind, start=part[0].start, end=part[-1].end, weight=mean, detail=detail
            )
        reported |= found
