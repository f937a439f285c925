"""What `check` finds, and the words that the terminal and the page use for it."""

from statistics import fmean
from typing import Literal, TypeAlias

from pydantic import computed_field

from anonkit.evaluation import Record

Kind: TypeAlias = Literal["copy", "voice", "trace", "alike", "silenced", "words"]
Verdict: TypeAlias = Literal["leak", "not checked", "passed"]

MEANINGS: dict[Kind, str] = {
    "copy": "original audio got through",
    "voice": "the speaker's voice is recognizable",
    "trace": "some of the original waveform remains",
    "alike": "sounds like the speaker",
    "silenced": "speech was silenced",
    "words": "words were lost",
}
"""The gravest first."""
LEAKS = "copy", "voice"


def clock(seconds: float) -> str:
    """Write a time as players show it."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    whole = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{whole}:{tenths / 10:04.1f}"


class Span(Record):
    start: float
    end: float
    channel: int | None = None
    """Counted from 1, where the output has several."""

    @property
    def place(self) -> str:
        channel = f", channel {self.channel}" if self.channel else ""
        return f"{clock(self.start)}-{clock(self.end)}{channel}"


class Stretch(Span):
    likeness: float
    """From about 0 for a stranger's voice to about 1 for the original."""


class Passage(Span):
    """A part of the output that is worth listening to."""

    kind: Kind
    weight: float = 0
    """Orders the passages of one kind."""
    detail: str = ""
    lost: tuple[str, ...] = ()
    """Words of the original, which may be as private as the recording."""

    @property
    def meaning(self) -> str:
        return MEANINGS[self.kind] + (f" ({self.detail})" if self.detail else "")

    @property
    def urgency(self) -> tuple[int, float]:
        return list(MEANINGS).index(self.kind), -self.weight


class Finding(Record):
    """One output, set against its original."""

    name: str
    problem: str | None = None
    """Why the check is incomplete."""
    seconds: float = 0
    stretches: tuple[Stretch, ...] = ()
    passages: tuple[Passage, ...] = ()
    """The most urgent first."""
    words: int = 0
    """How many the recognizer heard in the original, silenced passages aside."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        if any(passage.kind in LEAKS for passage in self.passages):
            return "leak"
        return "not checked" if self.problem else "passed"

    @property
    def likeness(self) -> float | None:
        if not self.stretches:
            return None
        return min(1, max(0, fmean(stretch.likeness for stretch in self.stretches)))

    @property
    def silenced(self) -> float:
        return sum(each.end - each.start for each in self.passages if each.kind == "silenced")

    @property
    def lost(self) -> int:
        return sum(len(passage.lost) for passage in self.passages)


class Report(Record):
    models: dict[str, str]
    warnings: tuple[str, ...]
    findings: tuple[Finding, ...]

    def count(self, verdict: Verdict) -> int:
        return sum(finding.verdict == verdict for finding in self.findings)
