"""`anonkit configs`."""

from typing import Annotated

import typer

from anonkit.cli.list import print_sections
from anonkit.errors import AnonkitError


def configs(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="The one to copy, such as standard or easy/paper."),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="<path>",
            help="A new file, a folder, or - for standard output. Default: the working directory.",
        ),
    ] = None,
) -> None:
    """List the benchmark protocols and training recipes, or copy one to edit."""
    from anonkit.templates.configs import copy_config, find_config, list_configs

    if name and output == "-":
        typer.echo(find_config(name).path.read_bytes(), nl=False)
    elif name:
        typer.echo(typer.format_filename(copy_config(name, output or ".")))
    elif output:
        raise AnonkitError("name the config to copy; `anonkit configs` lists them")
    else:
        titles = {
            "protocol": "Protocols, for `anonkit bench --config NAME`",
            "recipe": "Recipes, for `anonkit train TRAINER --recipe RECIPE`",
        }
        found = list_configs()
        print_sections(
            {
                title: {config.name: config.description for config in found if config.kind == kind}
                for kind, title in titles.items()
            }
        )
