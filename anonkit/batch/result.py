"""What a run did."""

from collections import defaultdict
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Literal

from anonkit.annotations.model import Span

_MAX_TABLE_ROWS = 60


@dataclass(frozen=True)
class FileResult:
    """`skipped` means that an earlier run had finished it. `muted` is in seconds of the output."""

    source: Path
    target: Path
    status: Literal["done", "skipped", "failed"]
    error: str | None = None
    notices: tuple[str, ...] = ()
    muted: tuple[Span, ...] = ()

    @property
    def muted_seconds(self) -> float:
        return sum(end - start for start, end in self.muted)


@dataclass(frozen=True)
class Result:
    """What `anonkit.run` did. A notebook shows it as a table."""

    output: Path
    files: tuple[FileResult, ...]
    ignored: tuple[Path, ...] = ()
    """Files in the input folders that are not audio."""
    run_notices: tuple[str, ...] = ()
    """Notices about no single input."""

    @property
    def written(self) -> tuple[Path, ...]:
        """Every finished output, the `skipped` ones included."""
        return tuple(file.target for file in self.files if not file.error)

    @property
    def skipped(self) -> tuple[Path, ...]:
        return tuple(file.target for file in self.files if file.status == "skipped")

    @property
    def failures(self) -> dict[Path, str]:
        """For each input that failed, a line that names it and the cause."""
        errors: dict[Path, dict[str, None]] = defaultdict(dict)
        for file in self.files:
            if file.error:
                errors[file.source][file.error] = None
        return {source: f"{source}: {'; '.join(causes)}" for source, causes in errors.items()}

    @property
    def notices(self) -> tuple[str, ...]:
        """Lines that say which track was taken, what was lost to damage, and the like."""
        lines = [f"{file.source}: {notice}" for file in self.files for notice in file.notices]
        return (*self.run_notices, *dict.fromkeys(lines))

    @property
    def muted_spans(self) -> int:
        return sum(len(file.muted) for file in self.files)

    @property
    def muted_seconds(self) -> float:
        return sum(file.muted_seconds for file in self.files)

    def _repr_html_(self) -> str:
        files = sorted(self.files, key=lambda file: (not file.error, not file.notices))
        rows = [
            (
                file.source,
                "" if file.error else file.target,
                file.status,
                f"{file.muted_seconds:.1f}" if file.muted else "",
                file.error or "; ".join(file.notices),
            )
            for file in files
        ] + [(path, "", "ignored", "", "not audio") for path in self.ignored]
        caption = [f"Anonymized {len(self.written)} of {len(files)} files.", *self.run_notices]
        if len(rows) > _MAX_TABLE_ROWS:
            caption.append(f"Showing {_MAX_TABLE_ROWS} of {len(rows)} rows, failures first.")
        head = _row("th", ("Input", "Output", "Status", "Muted (s)", "Notes"))
        body = "".join(_row("td", row) for row in rows[:_MAX_TABLE_ROWS])
        return f"<table><caption>{escape(' '.join(caption))}</caption>{head}{body}</table>"


def _row(tag: str, cells: tuple[object, ...]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"
