"""`anonkit new-plugin`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from anonkit.cli.output import note


def new_plugin(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that users will type.")],
    kind: Annotated[
        Literal["method", "evaluator"], typer.Option(help="The kind of plugin.")
    ] = "method",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new folder. Default: anonkit-NAME.")
    ] = None,
) -> None:
    """Create a Python package for a new method or evaluator."""
    from anonkit.templates.plugin import write_plugin

    folder = output or Path(f"anonkit-{name}")
    write_plugin(name, kind, folder)
    typer.echo(shown := typer.format_filename(folder))
    note(f"Next: cd {shlex.quote(shown)} && pip install -e '.[test]' && pytest")
