"""The schema of results.json, from which every report is made."""

from typing import Literal

from pydantic import Field, JsonValue

from anonkit.evaluation import Gap, Judge, Measure, Record, Series

Settings = dict[str, JsonValue]


class SystemInfo(Record):
    name: str
    kind: Literal["original", "method", "folder"]
    method: str | None = None
    version: str | None = None
    options: Settings = Field(default_factory=dict)
    swept: tuple[str, ...] = ()
    encoders: tuple[str, ...] = ()
    delay_ms: float | None = None
    """For a method's live mode: its block, look-ahead and resampling, without computing time."""


class Estimate(Record):
    """A figure with its 95% interval."""

    measure: Measure
    value: float
    low: float
    high: float
    detail: str = ""
    within_noise_of: tuple[str, ...] = ()
    """The systems whose paired difference from this one has an interval that holds zero."""


class Row(Record):
    """One system on one dataset."""

    system: SystemInfo
    estimates: tuple[Estimate, ...]
    gaps: tuple[Gap, ...]
    series: tuple[Series, ...]
    notes: tuple[str, ...]
    seconds: float
    """Wall time that the row's evaluators first took, with whatever files were cached by then."""

    def estimate(self, key: str) -> Estimate | None:
        """Return the figure with this key, such as `eer` or `wer`, or None if it was not run."""
        return next((each for each in self.estimates if each.measure.key == key), None)


class Part(Record):
    """The size of one part of a dataset."""

    name: str
    speakers: int
    clips: int
    minutes: float


class Comparison(Record):
    """All the systems on one dataset."""

    dataset: str
    digest: str
    synthetic: bool
    parts: tuple[Part, ...]
    trials: int
    notes: tuple[str, ...]
    rows: tuple[Row, ...]


class EvaluatorInfo(Record):
    name: str
    version: str
    options: Settings
    judges: tuple[Judge, ...]


class Provenance(Record):
    finished: str
    seconds: float
    """Wall time of the run that wrote this, with whatever it found in the cache."""
    hardware: str
    packages: dict[str, str]
    protocol: Settings
    evaluators: tuple[EvaluatorInfo, ...]


class Results(Record):
    format: Literal[1] = 1
    warnings: tuple[str, ...]
    comparisons: tuple[Comparison, ...]
    provenance: Provenance
