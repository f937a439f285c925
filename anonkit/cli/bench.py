"""`anonkit bench`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from anonkit.cli.output import note, progress_bar
from anonkit.cli.run import Jobs, Ray
from anonkit.utils.files import numbered_names


def bench(
    data: Annotated[
        Path | None,
        typer.Option(
            help="Kaldi directories, LibriSpeech, CREMA-D, RAVDESS, IEMOCAP, a folder of speakers' "
            "folders, or a CSV manifest. Default: a bundled corpus of synthetic voices."
        ),
    ] = None,
    train_data: Annotated[
        Path | None, typer.Option(help="Speech of other speakers, to train the attackers.")
    ] = None,
    emotion_data: Annotated[
        list[Path] | None,
        typer.Option(help="Speech with emotion labels. May be repeated: each gets a column."),
    ] = None,
    config: Annotated[
        str | None,
        typer.Option(
            help="The protocol: a YAML file, quick, standard or vpc2024. "
            "Default: standard with --data, and quick without."
        ),
    ] = None,
    system: Annotated[
        list[str] | None,
        typer.Option(
            "--system",
            "-s",
            metavar="SYSTEM",
            help="A system to measure: mcadams, 'diffanon w_pro=0,1', or a folder of anonymized "
            "audio. May be repeated. Default: the protocol's systems.",
        ),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="Change the protocol: words.judge=whisper, quality=off. May be repeated.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="The folder for the reports. Default: bench-results, numbered if it exists.",
        ),
    ] = None,
    export: Annotated[
        Path | None, typer.Option(help="Also write the anonymized sets here, for VoicePrivacy.")
    ] = None,
    players: Annotated[
        bool,
        typer.Option("--players", help="Embed audio in report.html, original voices included."),
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace report files that bench did not write.")
    ] = False,
    cache: Annotated[
        Path | None,
        typer.Option(
            envvar="ANONKIT_CACHE",
            help="The cache folder. Default: anonkit/bench in your user cache.",
        ),
    ] = None,
    key_file: Annotated[
        Path | None,
        typer.Option(help="A file with a secret that makes voices repeatable; or set ANONKIT_KEY."),
    ] = None,
    jobs: Jobs = None,
    ray: Ray = None,
    device: Annotated[
        Literal["cpu", "cuda"], typer.Option(help="Where the evaluation models run.")
    ] = "cpu",
) -> None:
    """Compare methods on privacy and utility, and write reports."""
    from anonkit.bench.api import benchmark
    from anonkit.bench.reports.terminal import print_results

    with nullcontext(output) if output else _new_folder() as folder:
        results = benchmark(
            system or (),
            data,
            train_data=train_data,
            emotion_data=emotion_data,
            config=config,
            overrides=overrides or (),
            output=folder,
            export=export,
            players=players,
            force=force,
            cache=cache,
            key=key_file,
            workers=jobs,
            ray=ray,
            device=device,
            log=note,
            progress=progress_bar,
        )
    print_results(results)
    typer.echo(f"\nReports: {typer.format_filename(folder / 'report.html')}, and others beside it")


@contextmanager
def _new_folder() -> Iterator[Path]:
    """Create the folder at once, so that two runs never share it. Remove it if it stays empty."""
    for folder in numbered_names("bench-results"):
        with suppress(FileExistsError):
            folder.mkdir()
            break
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()
