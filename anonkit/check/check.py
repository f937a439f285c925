"""Setting outputs against their originals. Whatever cannot be examined in full does not pass."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import Any

from anonkit.audio import Recording
from anonkit.audio.decode import open_media
from anonkit.check import copies
from anonkit.check.comparison import compare
from anonkit.check.findings import Finding, Passage, Report, Stretch, clock
from anonkit.check.pairs import Pair
from anonkit.check.scale import Scale
from anonkit.errors import describe
from anonkit.evaluation import RATE
from anonkit.interfaces import Listener, Samples
from anonkit.utils.parallel import default_workers

_PADDING = 0.5
"""Seconds by which an encoder may change a file's length."""


class Checker:
    """Use it in a `with` block, at whose end unfinished work stops."""

    def __init__(self, listener: Listener[Any], workers: int | None = None) -> None:
        self._listener = listener
        self._files, self._pieces = (
            ThreadPoolExecutor(workers or default_workers()) for _ in range(2)
        )
        self._stopped = Event()
        self._scale = Scale.measure(listener, self._pieces)

    def __enter__(self) -> "Checker":
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        for pool in (self._pieces, self._files):
            pool.shutdown(cancel_futures=True)

    def check(
        self, pairs: Sequence[Pair], progress: Callable[[float], None] = lambda _: None
    ) -> Report:
        """Return a finding for each pair, telling `progress` of each further fraction of one."""
        findings = self._files.map(lambda pair: self._attempt(pair, progress), pairs)
        listener = self._listener
        return Report(
            models=listener.models, warnings=tuple(listener.warnings), findings=tuple(findings)
        )

    def _attempt(self, pair: Pair, progress: Callable[[float], None]) -> Finding:
        name, done = _printable(pair.name), 0.0

        def advance(share: float) -> None:
            nonlocal done
            done += share
            progress(share)

        try:
            if not pair.original or not pair.output:
                lacking = "no anonymized counterpart" if pair.original else "no original"
                return Finding(name=name, problem=f"it has {lacking}")
            return self._examine(name, pair.original, pair.output, advance)
        except Exception as error:
            cause = describe(error)
            for side, path in (("the output", pair.output), ("the original", pair.original)):
                if cause.startswith(f"{path}: "):
                    cause = f"{side} cannot be read ({cause.removeprefix(f'{path}: ')})"
            return Finding(name=name, problem=_printable(cause))
        finally:
            progress(1 - done)

    def _examine(
        self, name: str, source: Path, target: Path, progress: Callable[[float], None]
    ) -> Finding:
        original, output = Recording.from_file(source), Recording.from_file(target)
        before, after = _channels(original), _channels(output)
        distinct = {each.fingerprint: each for each in (*before, original)}
        sketches = [copies.Sketch(self._blocks(each)) for each in distinct.values()]
        if len({each.fingerprint for each in after}) == 1:
            lanes = [(original, after[0])]
        else:
            sources = before if len(before) == len(after) else [original] * len(after)
            lanes = list(zip(sources, after, strict=True))

        seconds, expected = (each.length / each.rate for each in (output, original))
        in_time = abs(seconds - expected) <= _PADDING
        passages: list[Passage] = []
        stretches: list[Stretch] = []
        words = 0
        for number, (old, new) in enumerate(lanes, 1):
            channel = {"channel": number if len(lanes) > 1 else None}
            found = list(_copied(copies.matches(self._blocks(new), sketches), seconds))
            if in_time:
                result = compare(
                    old,
                    new,
                    self._listener,
                    self._scale,
                    self._pieces,
                    lambda heard: progress(heard / expected / len(lanes)),
                )
                found += result.passages
                stretches += [stretch.model_copy(update=channel) for stretch in result.stretches]
                words += result.words
            passages += [passage.model_copy(update=channel) for passage in found]
        lengths = f"the output lasts {clock(seconds)}, but the original {clock(expected)}"
        return Finding(
            name=name,
            problem=_unheard_tracks(target) if in_time else lengths,
            seconds=seconds,
            stretches=tuple(stretches),
            passages=tuple(sorted(passages, key=lambda passage: passage.urgency)),
            words=words,
        )

    def _blocks(self, recording: Recording) -> Iterator[Samples]:
        for block in recording.blocks(RATE):
            if self._stopped.is_set():
                raise CancelledError
            yield block


def _channels(recording: Recording) -> list[Recording]:
    if recording.channels == 1:
        return [recording]
    return [recording.channel(index) for index in range(recording.channels)]


def _copied(matches: Iterable[copies.Match], seconds: float) -> Iterator[Passage]:
    """Yield the copies, and the traces that are not merely the edges of one."""
    matches = [match for match in matches if match.correlation >= copies.TRACE]
    whole = copies.stretches(matches, copies.COPY)
    traces = [m for m in copies.stretches(matches, copies.TRACE) if m.correlation < copies.COPY]
    for match in (*whole, *traces):
        moved = abs(match.source - match.start) > _PADDING
        yield Passage(
            kind="copy" if match.correlation >= copies.COPY else "trace",
            start=match.start,
            end=min(match.end, seconds),
            weight=match.correlation * (match.end - match.start),
            detail=f"from {clock(match.source)} of the original" if moved else "",
        )


def _unheard_tracks(path: Path) -> str | None:
    with open_media(path) as container:
        count = len(container.streams.audio)
    return (
        f"the output has {count} audio tracks, and only the first was heard" if count > 1 else None
    )


def _printable(text: str) -> str:
    return os.fsencode(text).decode(errors="replace")
