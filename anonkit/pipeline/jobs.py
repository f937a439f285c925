"""One file to anonymize, and how that ended."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from anonkit.annotations.model import Annotations, Span
from anonkit.corpus.model import Segment

Progress: TypeAlias = Callable[[float], None]
"""Called, from any thread, with each further fraction of a file that is done."""


@dataclass(frozen=True)
class Job:
    """With no `rate`, the target has the source's. `track` and `channel` count from 1.

    Times in `annotations` count from the start of the source, even with a `segment`.
    """

    source: Path
    target: Path
    speaker: str | None = None
    rate: int | None = None
    annotations: Annotations = field(default=Annotations(), hash=False)
    track: int | None = None
    channel: int | None = None
    segment: Segment | None = None


@dataclass(frozen=True)
class Outcome:
    """Why a job failed, or else what it found in the source and what it muted in the target."""

    error: str | None = None
    notices: tuple[str, ...] = ()
    muted: tuple[Span, ...] = ()
    run_notice: str = ""
    """Shown once for a run, however many files have it."""
