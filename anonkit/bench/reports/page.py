"""One HTML page that loads nothing from anywhere."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from anonkit.bench.reports import plots, tables
from anonkit.bench.results import Results


@dataclass(frozen=True)
class Example:
    """One utterance as each system renders it, in FLAC by the system's name."""

    id: str
    text: str | None
    versions: Mapping[str, bytes]


def render_page(results: Results, examples: Sequence[Example]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.get_template("page.html.jinja").render(
        results=results, examples=examples, tables=tables, draw=plots.draw
    )
