"""One channel of an output against its original, in time: voice, words and silenced speech."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jiwer
import numpy as np

from anonkit.audio import Recording
from anonkit.check import likeness
from anonkit.check.findings import Kind, Passage, Stretch
from anonkit.check.scale import Scale
from anonkit.check.streams import Reader, censored, levelled, louder, pieces, runs, silences
from anonkit.evaluation import RATE, Array
from anonkit.interfaces import Listener, Samples
from anonkit.utils.parallel import default_workers, map_ahead

_LONGEST_PIECE = 12
"""Seconds. Lost words are placed no more closely than this."""
_LOUD = 10 ** (-45 / 20)
_LEAST_SILENCED = 0.15
"""Seconds of loud speech."""


@dataclass
class Comparison:
    stretches: list[Stretch] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    words: int = 0


@dataclass
class _Heard:
    seconds: float
    silenced: list[tuple[float, float]]
    voices: list[tuple[float, float, Array, Array]]
    """The start and the end of each stretch, and its speaker vectors before and after."""
    words: int = 0
    losses: list[Passage] = field(default_factory=list)


def compare(
    original: Recording,
    output: Recording,
    listener: Listener[Any],
    scale: Scale,
    pool: Executor,
    progress: Callable[[float], None],
) -> Comparison:
    """Compare two recordings of one length, telling `progress` of each further second."""
    made = Reader(levelled(output))
    both = (
        (at, piece, made.read(at, len(piece))) for at, piece in pieces(original, _LONGEST_PIECE)
    )
    result, voices = Comparison(), []
    silenced: list[tuple[float, float]] = []
    for heard in map_ahead(pool, partial(_hear, listener), both, default_workers):
        result.words += heard.words
        result.passages += heard.losses
        voices += heard.voices
        for start, end in heard.silenced:
            goes_on = silenced and start - silenced[-1][1] < _LEAST_SILENCED
            silenced.append((silenced.pop()[0] if goes_on else start, end))
        progress(heard.seconds)
    result.passages += [Passage(kind="silenced", start=a, end=b, weight=b - a) for a, b in silenced]
    if len(voices) > 1:
        starts, ends, before, after = zip(*voices, strict=True)
        values = likeness.likeness(np.stack(before), np.stack(after), scale)
        result.stretches = [
            Stretch(start=start, end=end, likeness=value)
            for start, end, value in zip(starts, ends, values, strict=True)
        ]
        result.passages += _alike(result.stretches, values)
    return result


def _hear(listener: Listener[Any], piece: tuple[int, Samples, Samples]) -> _Heard:
    offset, before, after = piece
    speech = listener.speech(before)
    loud = speech & louder(before, _LOUD)
    heard = _Heard(len(before) / RATE, [], [])
    for start, stop in silences(after):
        if loud[start:stop].sum() >= _LEAST_SILENCED * RATE:
            heard.silenced.append(((offset + start) / RATE, (offset + stop) / RATE))
            speech[start:stop] = False
    for places in likeness.cut(speech):
        begin, end = (offset + places[[0, -1]]) / RATE
        vectors = listener.voice(before[places]), listener.voice(after[places])
        heard.voices.append((begin, end, *vectors))
    if speech.any() and (said := listener.words(censored(before, after))):
        heard.words = len(said)
        if lost := lost_words(said, listener.words(after) or []):
            begin, end = (offset + np.flatnonzero(speech)[[0, -1]]) / RATE
            weight, detail = len(lost) / (len(said) + 5), f"{len(lost)} of {len(said)}"
            heard.losses.append(
                Passage(kind="words", start=begin, end=end, weight=weight, detail=detail, lost=lost)
            )
    return heard


def lost_words(said: list[str], heard: list[str]) -> tuple[str, ...]:
    """Return the words that were dropped or replaced."""
    edits = jiwer.process_words(" ".join(said), " ".join(heard)).alignments[0]
    changed = (edit for edit in edits if edit.type != "equal")
    return tuple(word for edit in changed for word in said[edit.ref_start_idx : edit.ref_end_idx])


def _alike(stretches: list[Stretch], values: Array) -> Iterator[Passage]:
    leaking = likeness.recognizable(values)
    kinds: dict[Kind, Array] = {"voice": leaking, "alike": ~leaking & (values >= likeness.ALIKE)}
    for kind, found in kinds.items():
        for first, stop in runs(found):
            mean = float(values[first:stop].clip(max=1).mean())
            yield Passage(
                kind=kind,
                start=stretches[first].start,
                end=stretches[stop - 1].end,
                weight=mean,
                detail=f"likeness {mean:.0%}",
            )
