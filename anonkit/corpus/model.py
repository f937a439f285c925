"""The one form that a set of recordings has in memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from anonkit.errors import AnonkitError


@dataclass(frozen=True)
class Segment:
    """Part of a longer recording, in seconds. With no `end`, it lasts as long as the recording."""

    recording: str
    start: float
    end: float | None

    def __str__(self) -> str:
        return f"{self.recording} {self.start} {self.end or -1}"


@dataclass(frozen=True)
class Utterance:
    """A recording and what is known about it. `sex` is "f" or "m"."""

    id: str
    path: Path
    speaker: str | None = None
    sex: str | None = None
    text: str | None = None
    emotion: str | None = None
    segment: Segment | None = None


@dataclass(frozen=True)
class Corpus:
    """Utterances with distinct ids."""

    utterances: tuple[Utterance, ...]

    @classmethod
    def merge(cls, corpora: Iterable["Corpus"]) -> Self:
        """Pool corpora. Speakers of the same name are one person; an id must name one file."""
        merged: dict[str, Utterance] = {}
        for corpus in corpora:
            for utterance in corpus.utterances:
                first = merged.setdefault(utterance.id, utterance)
                if first is not utterance and first.path.resolve() != utterance.path.resolve():
                    raise AnonkitError(
                        f"the id '{first.id}' names both {first.path} and {utterance.path}"
                    )
        return cls(tuple(merged.values()))
