"""CSV and TSV tables, as spreadsheet programs save them."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from anonkit.errors import AnonkitError
from anonkit.utils.files import read_text

OTHER_CELLS = ""
"""The key of a row's cells in unknown columns, one to a line."""


def read_sheet(
    path: Path, columns: Mapping[str, Collection[str]], required: Collection[str]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row's place for messages, and its cells by column; absent ones are empty.

    `columns` gives each column's other names. The header is the first row with the required ones.
    """
    names = {name: column for column, others in columns.items() for name in (column, *others)}
    text = read_text(path)
    for delimiter in ",;\t|":
        rows = _rows(path, text, delimiter)
        try:
            header = next(
                (place, found)
                for place, cells in rows
                if {*required}
                <= {*(found := [names.get(_normalize_title(cell)) for cell in cells])}
            )
        except (StopIteration, AnonkitError):
            continue
        break
    else:
        raise AnonkitError(f"{path}: found no header row with the columns {' and '.join(required)}")
    place, titles = header
    for column in columns:
        if titles.count(column) > 1:
            raise AnonkitError(f"{place}: two columns give the {column}")
    for place, cells in rows:
        if any(cells[len(titles) :]):
            raise AnonkitError(
                f"{place}: has {len(cells)} cells, but the header has {len(titles)}; "
                f"put quotes around a cell that holds {delimiter!r}"
            )
        row = {title: cell for title, cell in zip(titles, cells, strict=False) if title}
        for column in required:
            if not row.get(column):
                raise AnonkitError(f"{place}: the {column} is missing")
        others = [cell for title, cell in zip(titles, cells, strict=False) if not title]
        yield place, dict.fromkeys(columns, "") | row | {OTHER_CELLS: "\n".join(others)}


def _normalize_title(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        place = f"{path}, line {reader.line_num + 1}"
        try:
            cells = [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error:
            raise AnonkitError(f"{place}: a quoted cell does not end where it should") from None
        if any(cells):
            yield place, cells
