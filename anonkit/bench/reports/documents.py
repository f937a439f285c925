"""CSV, Markdown and LaTeX. Names come from users' files, so each format keeps them as text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from anonkit.bench.reports import tables
from anonkit.bench.results import Results

_COLUMNS = "dataset synthetic system measure label value low high detail within_noise_of warnings"
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\u2191": r"$\uparrow$",
    "\u2193": r"$\downarrow$",
    tables.TIED: r"$^\approx$",
    tables.UNCHANGED: r"$^\circ$",
}


def render_csv(results: Results) -> str:
    """One line for each figure, measured or not."""
    lines: list[list[object]] = []
    for comparison in results.comparisons:
        for row in comparison.rows:
            head = [comparison.dataset, comparison.synthetic, row.system.name]
            for e in row.estimates:
                numbers, noise = [e.value, e.low, e.high], "; ".join(e.within_noise_of)
                lines.append([*head, e.measure.key, e.measure.label, *numbers, e.detail, noise])
            for gap in row.gaps:
                reason = f"not run: {gap.reason}"
                lines.append([*head, gap.measure.key, gap.measure.label, "", "", "", reason, ""])
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS.split())
    for number, line in enumerate(lines):
        writer.writerow(map(_inert, [*line, "" if number else " ".join(results.warnings)]))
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
        if remarks := tables.remarks(comparison):
            blocks += ["### Notes", "\n".join(f"- {_markdown(remark)}" for remark in remarks)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def render_latex(results: Results) -> str:
    """Tables to \\input. They need the booktabs and graphicx packages."""
    return "\n".join(_latex_lines(results))


def _latex_lines(results: Results) -> Iterator[str]:
    def line(cells: Iterable[object]) -> str:
        return " & ".join(_latex(str(cell)) for cell in cells) + r" \\"

    yield r"% Needs \usepackage{booktabs,graphicx}"
    for comparison in results.comparisons:
        for table in tables.brief(comparison):
            caption = [f"{tables.title(comparison)}: {table.title}.", *results.warnings]
            notes = [tables.LEGEND, *tables.details(table), *table.notes]
            notes += [tables.describe_judges(results), *comparison.notes]
            yield r"\begin{table*}"
            yield rf"\caption{{{_latex(' '.join(caption))}}}"
            yield r"\resizebox{\linewidth}{!}{%"
            yield rf"\begin{{tabular}}{{l{'r' * len(table.headings)}}}"
            yield from (r"\toprule", line(["System", *table.headings]), r"\midrule")
            yield from (line([name, *cells]) for name, cells in table.rows.items())
            yield from (r"\bottomrule", r"\end{tabular}}")
            yield rf"\par\smallskip{{\footnotesize {_latex(' '.join(notes))}\par}}"
            yield from (r"\end{table*}", "")


def _inert(cell: object) -> object:
    """Keep a spreadsheet from reading text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]", cell) else cell


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<!\w)_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))
