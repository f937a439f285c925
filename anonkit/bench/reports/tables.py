"""Results arranged as tables of plain text, which each format then escapes in its own way."""

from collections.abc import Iterator
from dataclasses import dataclass

from anonkit.bench.design import grouped
from anonkit.bench.results import Comparison, Estimate, Results, Row
from anonkit.evaluation import SUMMARY, Gap, Measure

TIED = "\u2248"
UNCHANGED = "\u00b0"
UP, DOWN = "\u2191", "\u2193"
_DELAY = Measure(key="delay_ms", label="Delay (ms)", better="lower", decimals=0)
MARKS = {
    TIED: "the best system and those not significantly different from it",
    UNCHANGED: "a figure not significantly different from the original's",
}
LEGEND = "Brackets hold 95% intervals, from a bootstrap over speakers. " + " ".join(
    f"{mark} marks {meaning}." for mark, meaning in MARKS.items()
)


@dataclass(frozen=True)
class Cell:
    value: str
    interval: str = ""
    marks: str = ""
    detail: str = ""

    @property
    def is_number(self) -> bool:
        return self.value[-1:].isdigit()

    def __str__(self) -> str:
        return " ".join(filter(None, [self.value + self.marks, self.interval]))


@dataclass(frozen=True)
class Table:
    title: str
    measures: list[Measure]
    rows: dict[str, list[Cell]]
    """By the name of the system."""
    notes: list[str]

    @property
    def headings(self) -> list[str]:
        return [f"{m.label} {UP if m.better == 'higher' else DOWN}" for m in self.measures]


def tables(comparison: Comparison) -> list[Table]:
    """The summary, and then the others in the order in which the evaluators gave them."""
    found = [each.measure for row in comparison.rows[::-1] for each in _figures(row)]
    found += [_DELAY for row in comparison.rows if row.system.delay_ms is not None]
    by_title = grouped({m.key: m for m in found}.values(), lambda measure: measure.table)
    titles = sorted(by_title, key=lambda title: title != SUMMARY)
    return [_table(title, by_title[title], comparison) for title in titles]


def details(table: Table) -> list[str]:
    """List the cells' details, such as the attacker, for formats with no room in the cell."""
    lines = []
    for column, measure in enumerate(table.measures):
        by_system = {name: cells[column].detail for name, cells in table.rows.items()}
        if groups := grouped(filter(by_system.get, by_system), by_system.__getitem__):
            parts = (f"{detail} ({', '.join(names)})" for detail, names in groups.items())
            lines.append(f"{measure.label}: {'; '.join(parts)}.")
    return lines


def main_tables(comparison: Comparison) -> list[Table]:
    """The summary and the table that follows it, for the terminal and for papers."""
    return tables(comparison)[:2]


def system_notes(comparison: Comparison) -> list[str]:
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
        f"{' and '.join(judge.name for judge in evaluator.judges)} ({evaluator.name})"
        for evaluator in results.provenance.evaluators
        if evaluator.judges
    )
    return f"Evaluation models: {'; '.join(named) or 'none'}."


def _figures(row: Row) -> list[Estimate | Gap]:
    return [*row.estimates, *row.gaps]


def _table(title: str, measures: list[Measure], comparison: Comparison) -> Table:
    rows = comparison.rows
    return Table(
        title,
        measures,
        {row.system.name: [_cell(row, m, comparison) for m in measures] for row in rows},
        list(_not_run_notes(measures, comparison)),
    )


def _cell(row: Row, measure: Measure, comparison: Comparison) -> Cell:
    if measure == _DELAY:
        return Cell("not live" if row.system.delay_ms is None else f"{row.system.delay_ms:.0f}")
    if not (estimate := row.estimate(measure.key)):
        return Cell(next((g.status for g in row.gaps if g.measure.key == measure.key), "not run"))
    value, low, high = (
        f"{number:z.{measure.decimals}f}"
        for number in (estimate.value, estimate.low, estimate.high)
    )
    return Cell(value, f"[{low}, {high}]", _marks(row, estimate, comparison), estimate.detail)


def _marks(row: Row, estimate: Estimate, comparison: Comparison) -> str:
    original, *others = comparison.rows
    if row is original:
        return ""
    candidates = {r.system.name: e for r in others if (e := r.estimate(estimate.measure.key))}
    pick = max if estimate.measure.better == "higher" else min
    best = pick(candidates, key=lambda name: candidates[name].value)
    tied = candidates.keys() & candidates[best].within_noise_of
    return TIED * (bool(tied) and row.system.name in {best, *tied}) + UNCHANGED * (
        original.system.name in estimate.within_noise_of
    )


def _not_run_notes(measures: list[Measure], comparison: Comparison) -> Iterator[str]:
    missing = [(gap, row) for row in comparison.rows for gap in row.gaps if gap.measure in measures]
    for gap, pairs in grouped(missing, lambda pair: pair[0]).items():
        names = ", ".join(row.system.name for _, row in pairs)
        scope = "" if len(pairs) == len(comparison.rows) else f" for {names}"
        outcome = "failed" if gap.failed else "was not run"
        yield f"{gap.measure.label} {outcome}{scope}: {gap.reason}."
