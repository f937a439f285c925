"""What an evaluator implements, and what the benchmark hands to it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from anonkit.interfaces import Options, OptionsT

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from pathlib import Path

    from anonkit.corpus.trials import Trial
    from anonkit.interfaces import Samples

RATE = 16000
"""The sample rate of all audio that evaluators receive."""

SUMMARY = "Summary"

Array: TypeAlias = NDArray[Any]
VoicePer: TypeAlias = Literal["utterance", "speaker", "all"]


class NotRun(Exception):
    """A measurement cannot be made on this data or system. Reports show the message instead."""


class Failed(NotRun):
    """A measurement was tried and cannot be trusted, as when an attacker's training collapses."""


@dataclass(frozen=True)
class Clip:
    """An utterance, or an excerpt of one. Anonymized copies keep the labels of the original."""

    id: str
    speaker: str
    path: Path
    digest: str
    """Identifies the samples, whatever the file is called."""
    seconds: float
    sex: str | None = None
    text: str | None = None
    emotion: str | None = None
    span: tuple[int, int] | None = None

    def read(self) -> Samples:
        """Decode to one channel at `RATE`."""
        if not self.span:
            return _decode.__wrapped__(self.path)
        return _decode(self.path, self.path.stat().st_mtime_ns)[slice(*self.span)].copy()


@lru_cache(2)
def _decode(path: Path, modified: int = 0) -> Samples:
    """The excerpts of a file are mostly read one after another, and share its decoding."""
    from anonkit.audio import read_audio

    return read_audio(path, RATE)


@dataclass(frozen=True)
class EmotionCorpus:
    """Speech with emotion labels."""

    name: str
    clips: Sequence[Clip]
    folds: Mapping[str, str]
    """The cross-validation fold of each speaker."""


@dataclass(frozen=True)
class Dataset:
    """The original speech that one table is measured on. Any part may be empty."""

    name: str
    enrolment: Sequence[Clip]
    tests: Sequence[Clip]
    """The trial utterances."""
    trials: Sequence[Trial]
    training: Sequence[Clip]
    """The attackers' training speech, by speakers who are not in any trial."""
    emotion_corpora: Sequence[EmotionCorpus] = ()

    @property
    def emotional(self) -> Sequence[Clip]:
        """The clips of the first emotion corpus."""
        return self.emotion_corpora[0].clips if self.emotion_corpora else []

    @property
    def folds(self) -> Mapping[str, str]:
        """The folds of the first emotion corpus."""
        return self.emotion_corpora[0].folds if self.emotion_corpora else {}


class Record(BaseModel):
    """An immutable value that is stored as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Measure(Record):
    """A metric: one column of a table."""

    key: str
    label: str
    better: Literal["higher", "lower"]
    decimals: int = 1
    table: str = SUMMARY
    """The title of the table that has it as a column."""


class Figure(Record):
    """One measured number, with its value under every row of `Study.resample`."""

    measure: Measure
    draws: tuple[float, ...]
    detail: str = ""

    @classmethod
    def of(cls, measure: Measure, draws: Array, detail: str = "") -> Figure:
        """Make a figure from an array of draws."""
        return cls(measure=measure, draws=draws.tolist(), detail=detail)


class Gap(Record):
    """A figure that could not be measured, and why."""

    measure: Measure
    reason: str
    failed: bool = False

    @classmethod
    def of(cls, measure: Measure, error: NotRun) -> Gap:
        """Make a gap from the exception that stopped the measurement."""
        return cls(measure=measure, reason=str(error), failed=isinstance(error, Failed))

    @property
    def status(self) -> str:
        return "failed" if self.failed else "not run"


class Series(Record):
    """A line to plot. Series with the same title share their axes."""

    title: str
    x_label: str
    y_label: str
    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]


class Evaluation(Record):
    """One evaluator's results for one system."""

    figures: tuple[Figure, ...] = ()
    gaps: tuple[Gap, ...] = ()
    series: tuple[Series, ...] = ()
    notes: tuple[str, ...] = ()


class Judge(Record):
    """A model that an evaluator uses, such as a recognizer or a speaker embedder."""

    name: str
    version: str
    """Changes whenever the model's output could. Part of every cache key."""
    encoder: str | None = None
    """Hub id of the pretrained encoder inside, to flag methods that use the same one."""


class Study(Protocol):
    """One system on one dataset. Everything that it computes is cached."""

    data: Dataset
    is_original: bool
    """True for the reference row, whose "anonymized" speech is the original."""
    seed: int

    def anonymized(self, clips: Sequence[Clip], voice_per: VoicePer = "utterance") -> list[Clip]:
        """Return the system's version of each clip, or raise `NotRun`."""

    def time(self, clips: Sequence[Clip]) -> Array:
        """Anonymize clips one by one, and return rows of CPU and wall-clock seconds."""

    def measure(
        self, judge: Judge, function: Callable[[Samples], Array], clips: Sequence[Clip]
    ) -> list[Array]:
        """Apply a judge's function to each clip, in several threads."""

    def resample(self, clips: Sequence[Clip]) -> dict[str, Array]:
        """Return how often each speaker counts in each bootstrap draw.

        Draw 0 is the data as it is. All systems get the same draws, so differences are paired.
        """

    def workspace(self, *identity: object) -> Path:
        """Return a cache folder for `identity` that is kept between runs, as for checkpoints."""


class Evaluator(ABC, Generic[OptionsT]):
    """Measures systems in `anonkit bench`.

    Load models in `__init__`, so that a missing one stops the run before any long work, and import
    heavy libraries no earlier than that.
    """

    name: ClassVar[str]
    options_class: ClassVar[type[Options]] = Options
    version: ClassVar[str] = "1"
    """Change it when figures change for a reason other than code, options or judges."""
    headlines: ClassVar[tuple[Measure, ...]] = ()
    """The columns to show as not run when `evaluate` raises `NotRun`."""

    def __init__(self, options: OptionsT, device: str = "cpu") -> None:
        self.options = options
        self.device = device
        self.judges: list[Judge] = []
        self.warnings: list[str] = []
        """Shown above every table."""

    @abstractmethod
    def evaluate(self, study: Study) -> Evaluation:
        """Measure one system, or raise `NotRun`."""


def unit(vectors: Array) -> Array:
    """Scale the last axis to length one."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))


def resampled_ratio(
    study: Study, clips: Sequence[Clip], amounts: Array, totals: Array | None = None
) -> Array:
    """Return sum(amounts) / sum(totals) in every bootstrap draw; by default, the mean."""
    counts = study.resample(clips)
    weights = np.stack([counts[clip.speaker] for clip in clips], axis=1)
    return np.asarray(weights @ amounts / (weights.sum(1) if totals is None else weights @ totals))
