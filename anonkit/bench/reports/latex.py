"""LaTeX tables to \\input in a paper. They need the booktabs and graphicx packages."""

import re
from collections.abc import Iterator
from dataclasses import replace

from anonkit.bench.reports import tables
from anonkit.bench.results import Comparison, Results
from anonkit.evaluation import SUMMARY

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        tables.UP: r"$\uparrow$",
        tables.DOWN: r"$\downarrow$",
        tables.TIED: r"$^\approx$",
        tables.UNCHANGED: r"$^\circ$",
    }
)


def render_latex(results: Results) -> str:
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    labels: set[str] = set()
    for comparison in results.comparisons:
        for table in map(_without_empty_columns, tables.main_tables(comparison)):
            if table.measures:
                words = re.findall(r"[a-z0-9]+", f"{comparison.dataset} {table.title}".lower())
                label = "-".join(words)
                label += f"-{len(labels)}" if label in labels else ""
                labels.add(label)
                lines += _table(table, label, comparison, results)
    return "\n".join(lines)


def _without_empty_columns(table: tables.Table) -> tables.Table:
    """The table's notes still say what was not run."""
    rows = table.rows
    kept = [n for n in range(len(table.measures)) if any(row[n].is_number for row in rows.values())]
    return replace(
        table,
        measures=[table.measures[n] for n in kept],
        rows={name: [cells[n] for n in kept] for name, cells in rows.items()},
    )


def _table(
    table: tables.Table, label: str, comparison: Comparison, results: Results
) -> Iterator[str]:
    subject = "Results" if table.title == SUMMARY else table.title
    caption = (
        f"{subject} on {tables.title(comparison)}. "
        "Brackets give 95% bootstrap intervals over speakers."
    )
    marks = "".join(cell.marks for cells in table.rows.values() for cell in cells)
    notes = [f"{mark} marks {meaning}." for mark, meaning in tables.MARKS.items() if mark in marks]
    comments = tables.details(table)
    if table.title == SUMMARY:
        notes += [*comments, tables.describe_judges(results)]
        comments = list(comparison.notes)
    notes += [*table.notes, *results.warnings]
    yield from (f"% {_escape(comment)}" for comment in comments)
    yield from (r"\begin{table*}", r"\centering")
    yield rf"\caption{{{_escape(caption)}}}"
    yield rf"\label{{tab:{label}}}"
    yield r"\smallskip\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    yield rf"\begin{{tabular}}{{l{'r' * len(table.measures)}}}"
    yield r"\toprule"
    yield " & ".join(map(_escape, ["System", *table.headings])) + r" \\"
    yield r"\midrule"
    widths = [
        max(len(cell.interval) for cell in column)
        for column in zip(*table.rows.values(), strict=True)
    ]
    for name, cells in table.rows.items():
        yield " & ".join([_escape(name), *map(_cell, cells, widths)]) + r" \\"
    yield from (r"\bottomrule", r"\end{tabular}}")
    if notes:
        yield rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {_escape(' '.join(notes))}}}"
    yield from (r"\end{table*}", "")


def _cell(cell: tables.Cell, width: int) -> str:
    """Marks take no room and intervals are padded to `width`, so that decimal points line up."""
    if not cell.interval:
        return cell.value if cell.is_number or cell.value == "failed" else "--"
    stacked = _escape(cell.marks).replace("$$^", "_")  # A second mark goes below the first.
    marks = rf"\rlap{{{stacked}}}" if cell.marks else ""
    padding = "0" * (width - len(cell.interval))
    interval = cell.interval + (rf"\phantom{{{padding}}}" if padding else "")
    return rf"{cell.value}{marks}\enspace\,{{\scriptsize {interval}}}".replace("-", "$-$")


def _escape(text: str) -> str:
    printable = "".join(c for c in " ".join(text.split()) if c.isprintable())
    return re.sub(r"(?<!\S)'", "`", printable).translate(_ESCAPES)
