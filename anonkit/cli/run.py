"""`anonkit run`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from anonkit import defaults
from anonkit.cli.method_flags import load_method
from anonkit.cli.output import complain, note, progress_bar


def run(
    context: typer.Context,
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="INPUT",
            readable=False,
            help="Audio files, folders or Kaldi data directories. With none, a bundled sample.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .wav or .flac file, or a folder. Else a new name."),
    ] = None,
    method: Annotated[
        str, typer.Option("--method", "-m", help="One of the methods below.")
    ] = defaults.METHOD,
    voices: Annotated[
        Literal["utterance", "speaker", "one"],
        typer.Option(help="A pseudo-voice for each file, for each speaker, or for everything."),
    ] = "utterance",
    key_file: Annotated[
        Path | None,
        typer.Option(help="A file with a secret that makes output repeatable; or set ANONKIT_KEY."),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option("--jobs", "-j", min=1, help="Threads. Else one for each core.")
    ] = None,
) -> None:
    """Anonymize recordings, and print where the output is."""
    from anonkit.pipeline import Pipeline
    from anonkit.plan import make_plan
    from anonkit.voices import read_key

    load = load_method(context, method)
    key = read_key(key_file) if key_file else None
    plan = make_plan(inputs or [defaults.SAMPLE], output)
    if not inputs:
        note(f"No input was given, so this anonymizes the bundled sample, {defaults.SAMPLE}")
    pipeline = Pipeline(load(), voices=voices, key=key, workers=jobs)
    with progress_bar("Anonymizing", len(plan.jobs)) as advance:
        result = plan.carry_out(pipeline, advance)

    for cause in result.failures.values():
        complain(cause)
    if len(plan.jobs) > 1:
        speakers = len({job.speaker for job in plan.jobs})
        by_speaker = f" Speakers: {speakers}." if voices == "speaker" else ""
        note(f"Anonymized {len(result.written)} of {len(plan.jobs)} files.{by_speaker}")
    if result.written:
        typer.echo(typer.format_filename(result.output))
    if result.failures:
        raise typer.Exit(1)
