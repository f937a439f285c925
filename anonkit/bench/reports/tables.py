"""Results arranged as tables of plain text, which each format then escapes in its own way."""

from collections.abc import Iterator
from dataclasses import dataclass

from anonkit.bench.design import grouped
from anonkit.bench.results import Comparison, Estimate, Results, Row
from anonkit.evaluation import SUMMARY, Gap, Measure

TIED = "\u2248"
UNCHANGED = "\u00b0"
LEGEND = (
    "Brackets hold 95% intervals, from a bootstrap over speakers. "
    f"{TIED} marks the best system together with those whose difference from it is only noise; "
    f"{UNCHANGED} marks a figure whose difference from the original's is only noise."
)


@dataclass(frozen=True)
class Cell:
    value: str
    interval: str = ""
    marks: str = ""
    detail: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.value + self.marks, self.interval]))


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: dict[str, list[Cell]]
    """By the name of the system."""
    notes: list[str]


def tables(comparison: Comparison) -> list[Table]:
    """The summary, and then the others in the order in which the evaluators gave them."""
    found = [each.measure for row in comparison.rows[::-1] for each in _findings(row)]
    by_title = grouped({m.key: m for m in found}.values(), lambda measure: measure.table)
    titles = sorted(by_title, key=lambda title: title != SUMMARY)
    return [_table(title, by_title[title], comparison) for title in titles]


def details(table: Table) -> list[str]:
    """What cells say beside their figure, for formats that have no room for it in the cell."""
    lines = []
    for column, heading in enumerate(table.headings):
        said = {name: cells[column].detail for name, cells in table.rows.items()}
        groups = grouped(filter(said.get, said), said.__getitem__)
        whose = (f"{detail} ({', '.join(names)})" for detail, names in groups.items())
        if groups:
            lines.append(f"{heading[:-2]}: {'; '.join(whose)}.")
    return lines


def brief(comparison: Comparison) -> list[Table]:
    """The summary and the table that follows it, for the terminal and for papers."""
    return tables(comparison)[:2]


def remarks(comparison: Comparison) -> list[str]:
    return [f"{row.system.name}: {note}" for row in comparison.rows for note in row.notes]


def describe_data(comparison: Comparison) -> str:
    parts = (
        f"{part.name} {part.clips} clips, {part.speakers} speakers, {part.minutes:g} min"
        for part in comparison.parts
    )
    return f"{comparison.trials} trials; {'; '.join(parts)}."


def title(comparison: Comparison) -> str:
    return comparison.dataset + (" (synthetic voices)" if comparison.synthetic else "")


def describe_judges(results: Results) -> str:
    named = (
        f"{evaluator.name}: {', '.join(judge.name for judge in evaluator.judges)}"
        for evaluator in results.provenance.evaluators
        if evaluator.judges
    )
    return f"Judges of {'; '.join(named) or 'any kind: none'}."


def _findings(row: Row) -> list[Estimate | Gap]:
    return [*row.estimates, *row.gaps]


def _table(title: str, measures: list[Measure], comparison: Comparison) -> Table:
    rows = comparison.rows
    return Table(
        title,
        [
            measure.label + (" \u2191" if measure.better == "higher" else " \u2193")
            for measure in measures
        ],
        {row.system.name: [_cell(row, m, comparison) for m in measures] for row in rows},
        list(_reasons(measures, comparison)),
    )


def _cell(row: Row, measure: Measure, comparison: Comparison) -> Cell:
    if not (estimate := row.estimate(measure.key)):
        return Cell("not run")
    value, low, high = (
        f"{number:z.{measure.decimals}f}"
        for number in (estimate.value, estimate.low, estimate.high)
    )
    return Cell(value, f"[{low}, {high}]", _marks(row, estimate, comparison), estimate.detail)


def _marks(row: Row, estimate: Estimate, comparison: Comparison) -> str:
    original, *others = comparison.rows
    if row is original:
        return ""
    rivals = {r.system.name: e for r in others if (e := r.estimate(estimate.measure.key))}
    pick = max if estimate.measure.better == "higher" else min
    best = pick(rivals, key=lambda name: rivals[name].value)
    tied = rivals.keys() & rivals[best].within_noise_of
    return TIED * (bool(tied) and row.system.name in {best, *tied}) + UNCHANGED * (
        original.system.name in estimate.within_noise_of
    )


def _reasons(measures: list[Measure], comparison: Comparison) -> Iterator[str]:
    missing = [(gap, row) for row in comparison.rows for gap in row.gaps if gap.measure in measures]
    for gap, own in grouped(missing, lambda pair: pair[0]).items():
        names = ", ".join(row.system.name for _, row in own)
        whom = "" if len(own) == len(comparison.rows) else f" for {names}"
        yield f"{gap.measure.label} was not run{whom}: {gap.reason}."
