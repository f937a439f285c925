"""A recording's annotations: who speaks when or on which channel, and what to mute."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Self, TypeAlias

from anonkit.annotations.names import normalize, unify_case
from anonkit.errors import AnonkitError

Span: TypeAlias = tuple[float, float]
Channels: TypeAlias = str | Sequence[str | None]
"""`mix`, `split`, or the speaker on each channel, as a sequence or as `ann,bob`."""

_MARGIN = 0.5
"""Seconds by which a turn may be off. Audio this close to a turn gets its speaker's voice."""
_MIN_STRETCH = 0.1
"""Seconds. No voice takes over for less."""


@dataclass(frozen=True)
class Turn:
    """A stretch in which one person speaks, in seconds from the start of the audio."""

    start: float
    end: float
    speaker: str

    def __post_init__(self) -> None:
        if not 0 <= self.start <= self.end < math.inf:
            raise AnonkitError(f"{self.start} s to {self.end} s is not a stretch of a recording")


def unify_speakers(recordings: Sequence[Sequence[Turn]]) -> list[list[Turn]]:
    """Give speakers whose names differ only in letter case one spelling."""
    spelling = unify_case(turn.speaker for turns in recordings for turn in turns)
    return [[replace(t, speaker=spelling[t.speaker]) for t in turns] for turns in recordings]


@dataclass(frozen=True)
class Annotations:
    """With `split`, each channel has its own speaker, named or not in `channel_names`."""

    turns: tuple[Turn, ...] = ()
    mute: tuple[Span, ...] = ()
    split: bool = False
    channel_names: tuple[str | None, ...] = ()

    @classmethod
    def of(cls, turns: Iterable[Turn], mute: Iterable[Span], channels: Channels) -> Self:
        """Validate a user's turns, spans and channel names, and sort them."""
        names: Sequence[str | None] = ()
        if not isinstance(channels, str):
            names = channels
        elif "," in channels:
            names = channels.split(",")
        elif channels not in ("mix", "split"):
            raise AnonkitError(
                f"channels must be mix, split or a name for each, as in ann,bob; not '{channels}'"
            )
        (turns,) = unify_speakers([list(turns)])
        cleaned = [normalize(name or "") for name in names]
        spelling = unify_case(cleaned)
        annotations = cls(
            tuple(sorted(set(turns), key=lambda turn: (turn.start, -turn.end, turn.speaker))),
            tuple(sorted(set(mute))),
            channels != "mix",
            tuple(spelling[name] or None for name in cleaned),
        )
        if annotations.turns and annotations.split:
            raise AnonkitError("speakers are told apart by turns or by channels, not by both")
        for start, end in annotations.mute:
            if not 0 <= start < end:
                raise AnonkitError(f"cannot mute from {start:g} s to {end:g} s")
        return annotations

    @property
    def names(self) -> set[str]:
        return {turn.speaker for turn in self.turns} | set(filter(None, self.channel_names))

    def muted(self, seconds: float) -> list[Span]:
        """Return the spans that are silenced in so long a recording, with overlaps merged."""
        merged: list[Span] = []
        for start, end in sorted(self.mute):
            if merged and start <= merged[-1][1]:
                start, before = merged.pop()
                end = max(end, before)
            if start < seconds:
                merged.append((start, min(end, seconds)))
        return merged

    def knows_speakers(self, speaker: str | None) -> bool:
        """Tell whether anyone is named, if `speaker` is whom the whole recording is ascribed to."""
        return bool(self.names) or (speaker is not None and not self.split)

    def check(self, seconds: float, channels: int) -> None:
        """Refuse a recording that these annotations do not fit, as when files were mixed up."""
        if self.channel_names and len(self.channel_names) != channels:
            raise AnonkitError(
                f"has {channels} channel{'s' * (channels > 1)}, "
                f"but {len(self.channel_names)} were named"
            )
        starts = [("a turn", turn.start) for turn in self.turns]
        for what, start in starts + [("a span to mute", start) for start, _ in self.mute]:
            if start > seconds + _MARGIN:
                raise AnonkitError(f"ends at {seconds:.1f} s, but {what} starts at {start:.1f} s")

    def stretches(self, seconds: float) -> list[tuple[float, str | None]]:
        """Return when each voice takes over, from 0 on. None is for speech outside the turns."""
        changes: list[tuple[float, str | None]] = [(0.0, None)]
        turns = [turn for turn in self._without_overlaps() if turn.start < seconds]
        if turns and turns[0].start < 2 * _MARGIN:
            changes = [(0.0, turns[0].speaker)]
        elif turns:
            changes.append((turns[0].start - _MARGIN, turns[0].speaker))
        for before, after in pairwise(turns):
            if after.start - before.end < 3 * _MARGIN:
                changes.append(((before.end + after.start) / 2, after.speaker))
            else:
                changes += [(before.end + _MARGIN, None), (after.start - _MARGIN, after.speaker)]
        if turns and seconds - turns[-1].end >= 2 * _MARGIN:
            changes.append((turns[-1].end + _MARGIN, None))

        changes = [next(same) for _, same in groupby(changes, lambda change: change[1])]
        kept: list[tuple[float, str | None]] = []
        for (start, name), (end, _) in pairwise([*changes, (seconds, None)]):
            if end - start >= _MIN_STRETCH and not (kept and kept[-1][1] == name):
                kept.append((start if kept else 0.0, name))
        return kept or changes[:1]

    def _without_overlaps(self) -> Iterator[Turn]:
        """Yield turns without overlaps. Where several speak, it is whoever started last."""
        active: list[Turn] = []
        count = 0
        for start, end in pairwise(sorted({at for t in self.turns for at in (t.start, t.end)})):
            while count < len(self.turns) and self.turns[count].start <= start:
                active.append(self.turns[count])
                count += 1
            while active and active[-1].end <= start:
                active.pop()
            if active:
                yield Turn(start, end, active[-1].speaker)
