"""The results of `check`, and their wording in the terminal, the page and notebooks."""

from statistics import fmean
from typing import Literal, TypeAlias

from pydantic import ConfigDict, Field, computed_field

from anonkit.check.notebook import html_table
from anonkit.evaluation import Record

Kind: TypeAlias = Literal[
    "copy", "voice", "reversible", "unmuted", "trace", "alike", "silenced", "words"
]
Verdict: TypeAlias = Literal["leak", "speech lost", "not checked", "passed"]

MEANINGS: dict[Kind, str] = {
    "copy": "original audio got through",
    "voice": "the speaker's voice is recognizable",
    "reversible": "the voice is only shifted or filtered, which can be undone",
    "unmuted": "a span that should be muted is audible",
    "trace": "some of the original waveform remains",
    "alike": "sounds like the speaker",
    "silenced": "speech was silenced",
    "words": "words were lost",
}
"""The most serious first."""
LEAKS = "copy", "voice", "reversible", "unmuted"


def format_time(seconds: float) -> str:
    """Write a time as players show it."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    whole = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{whole}:{tenths / 10:04.1f}"


class TimeRange(Record):
    start: float
    end: float
    channel: int | None = None
    """Counted from 1, where the output has several."""

    @property
    def place(self) -> str:
        channel = f", channel {self.channel}" if self.channel else ""
        return f"{format_time(self.start)}-{format_time(self.end)}{channel}"


class Stretch(TimeRange):
    """About two seconds of speech."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    similarity: float = Field(validation_alias="likeness", serialization_alias="likeness")
    """From about 0 for a stranger's voice to about 1 for the original."""


class Passage(TimeRange):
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
    """One output, compared with its original."""

    name: str
    problem: str | None = None
    """Why the check is incomplete."""
    loss: str | None = None
    """Why the output is unusable: it is silent, or lacks most of its speech or words."""
    seconds: float = 0
    stretches: tuple[Stretch, ...] = ()
    passages: tuple[Passage, ...] = ()
    """The most urgent first."""
    words: int = 0
    """How many the recognizer found in the original, outside silenced passages."""
    languages: tuple[str, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        if any(passage.kind in LEAKS for passage in self.passages):
            return "leak"
        if self.loss:
            return "speech lost"
        return "not checked" if self.problem else "passed"

    @property
    def similarity(self) -> float | None:
        if not self.stretches:
            return None
        return min(1, max(0, fmean(stretch.similarity for stretch in self.stretches)))

    @property
    def silenced(self) -> float:
        return sum(each.end - each.start for each in self.passages if each.kind == "silenced")

    @property
    def lost(self) -> int:
        return sum(len(passage.lost) for passage in self.passages)


class CheckReport(Record):
    """What `anonkit.check_release` returns. `models` names the model that did each job."""

    models: dict[str, str]
    warnings: tuple[str, ...]
    findings: tuple[Finding, ...]

    @property
    def passed(self) -> bool:
        return self.count("passed") == len(self.findings)

    def count(self, verdict: Verdict) -> int:
        return sum(finding.verdict == verdict for finding in self.findings)

    def _repr_html_(self) -> str:
        """Unlike the findings themselves, the table holds no words of the recordings."""
        headings = "Output", "Verdict", "Cause", "Similarity", "Words lost", "Language", "Silenced"
        rows = [
            (
                each.name,
                each.verdict,
                each.passages[0].meaning if each.verdict == "leak" else each.loss or each.problem,
                None if each.similarity is None else f"{each.similarity:.0%}",
                f"{each.lost} of {each.words}" if each.words else None,
                ", ".join(each.languages),
                f"{each.silenced:.1f} s",
            )
            for each in self.findings
        ]
        return html_table(headings, rows, [*self.warnings, describe_models(self.models)])


def describe_models(models: dict[str, str]) -> str:
    return " ".join(f"{job}: {model}." for job, model in models.items())
