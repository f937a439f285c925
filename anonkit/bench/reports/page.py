"""The self-contained HTML report, and the tables that a notebook shows."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from anonkit.bench.reports import tables
from anonkit.bench.results import Results


@dataclass(frozen=True)
class Example:
    """One utterance as each system renders it, in FLAC by the system's name."""

    id: str
    text: str | None
    versions: Mapping[str, bytes]


def render_page(results: Results, examples: Sequence[Example]) -> str:
    from anonkit.bench.reports.plots import draw_plots  # matplotlib is slow to import.

    return _render("page.html.jinja", results=results, examples=examples, draw_plots=draw_plots)


def render_notebook(results: Results) -> str:
    return _render("notebook.html.jinja", results=results)


def _render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.get_template(template).render(tables=tables, **values)
