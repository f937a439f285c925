"""`anonkit data`."""

from pathlib import Path
from typing import Annotated

import typer

from anonkit.cli.output import note, progress_bar
from anonkit.errors import AnonkitError


def data(
    subsets: Annotated[
        list[str],
        typer.Argument(
            metavar="SUBSET...",
            help="dev-clean, dev-other, test-clean, test-other, train-clean-100, train-clean-360 "
            "or train-other-500.",
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder to put LibriSpeech in.")
    ] = Path("data"),
    mirror: Annotated[str | None, typer.Option(help="A URL to use in place of OpenSLR's.")] = None,
) -> None:
    """Download LibriSpeech subsets for `anonkit bench --data`, and print where they are."""
    from anonkit.corpus import download

    for subset in subsets:
        if subset not in download.SHA256:
            raise AnonkitError(f"unknown subset '{subset}'; use {', '.join(download.SHA256)}")
    note("LibriSpeech is by Panayotov, Chen, Povey and Khudanpur (2015), under CC BY 4.0.")
    for subset in subsets:
        download.fetch_subset(subset, output, mirror or download.MIRROR, progress_bar)
    typer.echo(typer.format_filename(output / "LibriSpeech"))
