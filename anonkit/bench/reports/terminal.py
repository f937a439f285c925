"""The main tables as text, for the terminal."""

from typing import IO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from anonkit.bench.reports import tables
from anonkit.bench.results import Results


def print_results(results: Results, file: IO[str] | None = None) -> None:
    console = Console(file=file, force_jupyter=False, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = max(console.width, 120)
    for comparison in results.comparisons:
        for table in tables.main_tables(comparison):
            console.print(f"\n{tables.title(comparison)}: {table.title}", style="bold")
            console.print(_grid(table))
            for note in (*tables.details(table), *table.notes):
                console.print(note)
        console.print("", *comparison.notes, sep="\n")
    console.print(tables.describe_judges(results), tables.LEGEND, sep="\n")
    for warning in results.warnings:
        console.print(f"WARNING: {warning}", style="bold yellow")


def _grid(table: tables.Table) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    grid.add_column("System", overflow="fold")
    for heading in table.headings:
        grid.add_column(heading, justify="right", overflow="fold")
    for name, cells in table.rows.items():
        grid.add_row(
            Text(name), *(Text.assemble(c.value, c.marks, "\n", (c.interval, "dim")) for c in cells)
        )
    return grid
