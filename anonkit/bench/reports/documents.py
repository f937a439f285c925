"""CSV and Markdown reports. Names come from users' files, so each format escapes them."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

from anonkit.bench.reports import tables
from anonkit.bench.results import Results

_HEADER = "dataset synthetic system measure label value low high detail within_noise_of"
_COLUMNS = _HEADER.split()


def records(results: Results) -> list[dict[str, Any]]:
    """Return one flat record for each figure, measured or not."""
    lines: list[list[object]] = []
    for comparison in results.comparisons:
        for row in comparison.rows:
            head = [comparison.dataset, comparison.synthetic, row.system.name]
            for e in row.estimates:
                numbers, noise = [e.value, e.low, e.high], "; ".join(e.within_noise_of)
                lines.append([*head, e.measure.key, e.measure.label, *numbers, e.detail, noise])
            for gap in row.gaps:
                measure, reason = gap.measure, f"{gap.status}: {gap.reason}"
                lines.append([*head, measure.key, measure.label, None, None, None, reason, ""])
    return [dict(zip(_COLUMNS, line, strict=True)) for line in lines]


def render_csv(results: Results) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*_COLUMNS, "warnings"])
    for number, record in enumerate(records(results)):
        warnings = "" if number else " ".join(results.warnings)
        writer.writerow(map(_escape_formula, [*record.values(), warnings]))
    return text.getvalue()


def render_markdown(results: Results) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    blocks = ["# Benchmark results"]
    blocks += [f"> **Warning.** {_markdown(warning)}" for warning in results.warnings]
    blocks += [tables.LEGEND, _markdown(tables.describe_judges(results))]
    for comparison in results.comparisons:
        about = " ".join([tables.describe_data(comparison), *comparison.notes])
        blocks += [f"## {_markdown(tables.title(comparison))}", _markdown(about)]
        for table in tables.tables(comparison):
            rows = [line(map(_markdown, ["System", *table.headings]))]
            rows.append(line(["---"] * (len(table.headings) + 1)))
            rows += [
                line([_markdown(name), *map(str, cells)]) for name, cells in table.rows.items()
            ]
            notes = [f"- {_markdown(note)}" for note in (*tables.details(table), *table.notes)]
            blocks += [f"### {_markdown(table.title)}", "\n".join(rows), "\n".join(notes)]
        if notes := tables.system_notes(comparison):
            blocks += ["### Notes", "\n".join(f"- {_markdown(note)}" for note in notes)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _escape_formula(cell: object) -> object:
    """Keep a spreadsheet from reading text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]", cell) else cell


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<!\w)_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
