"""`anonkit new-plugin`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from anonkit.cli.output import note


def new_plugin(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What users will call it.")],
    kind: Annotated[Literal["method", "evaluator"], typer.Option(help="What it is.")] = "method",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new folder. Else anonkit-NAME.")
    ] = None,
) -> None:
    """Start a package for a method or an evaluator of your own."""
    from anonkit.templates import write_plugin

    folder = output or Path(f"anonkit-{name}")
    write_plugin(name, kind, folder)
    typer.echo(shown := typer.format_filename(folder))
    note(f"Next: cd {shlex.quote(shown)} && pip install -e '.[test]' && pytest")
