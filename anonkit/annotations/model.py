"""What is known of a recording beyond its sound: who speaks where, and what must not be heard."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Self, TypeAlias

from anonkit.annotations.turns import Turn, tidy
from anonkit.errors import AnonkitError

Span: TypeAlias = tuple[float, float]
Channels: TypeAlias = str | Sequence[str | None]
"""`mix`, `split`, or the speaker on each channel, as a sequence or as `ann,bob`."""

_MARGIN = 0.5
"""Seconds by which a turn may be off. So much beside it still goes to its speaker."""
_SHORTEST = 0.1
"""Seconds. No voice is heard for less."""


@dataclass(frozen=True)
class Annotations:
    """With `split`, each channel has its own speaker, named or not in `channel_names`."""

    turns: tuple[Turn, ...] = ()
    mute: tuple[Span, ...] = ()
    split: bool = False
    channel_names: tuple[str | None, ...] = ()

    @classmethod
    def of(cls, turns: Iterable[Turn], mute: Iterable[Span], channels: Channels) -> Self:
        """Check what a user gave, and put it in an order of its own."""
        names: Sequence[str | None] = ()
        if not isinstance(channels, str):
            names = channels
        elif "," in channels:
            names = channels.split(",")
        elif channels not in ("mix", "split"):
            raise AnonkitError(
                f"channels must be mix, split or a name for each, as in ann,bob; not '{channels}'"
            )
        annotations = cls(
            tuple(sorted(set(turns), key=lambda turn: (turn.start, -turn.end, turn.speaker))),
            tuple(sorted(set(mute))),
            channels != "mix",
            tuple(tidy(name or "") or None for name in names),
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

    def knows_speakers(self, speaker: str | None) -> bool:
        """Tell whether anyone is named, if `speaker` is whom the whole recording is ascribed to."""
        return bool(self.names) or (speaker is not None and not self.split)

    def check(self, seconds: float, channels: int) -> None:
        """Refuse a recording that this cannot describe, as when files were mixed up."""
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
        heard = [turn for turn in self._untangled() if turn.start < seconds]
        if heard and heard[0].start < 2 * _MARGIN:
            changes = [(0.0, heard[0].speaker)]
        elif heard:
            changes.append((heard[0].start - _MARGIN, heard[0].speaker))
        for before, after in pairwise(heard):
            if after.start - before.end < 3 * _MARGIN:
                changes.append(((before.end + after.start) / 2, after.speaker))
            else:
                changes += [(before.end + _MARGIN, None), (after.start - _MARGIN, after.speaker)]
        if heard and seconds - heard[-1].end >= 2 * _MARGIN:
            changes.append((heard[-1].end + _MARGIN, None))

        changes = [next(same) for _, same in groupby(changes, lambda change: change[1])]
        kept: list[tuple[float, str | None]] = []
        for (start, name), (end, _) in pairwise([*changes, (seconds, None)]):
            if end - start >= _SHORTEST and not (kept and kept[-1][1] == name):
                kept.append((start if kept else 0.0, name))
        return kept or changes[:1]

    def _untangled(self) -> Iterator[Turn]:
        """Yield turns without overlaps. Where several speak, it is whoever started last."""
        begun: list[Turn] = []
        count = 0
        for start, end in pairwise(sorted({at for t in self.turns for at in (t.start, t.end)})):
            while count < len(self.turns) and self.turns[count].start <= start:
                begun.append(self.turns[count])
                count += 1
            while begun and begun[-1].end <= start:
                begun.pop()
            if begun:
                yield Turn(start, end, begun[-1].speaker)
