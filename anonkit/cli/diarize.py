"""`anonkit diarize`."""

from pathlib import Path
from typing import Annotated

import typer

import anonkit
from anonkit.cli.model_flags import Channel, Jobs, SpeakerModel, Track, Vad
from anonkit.cli.output import complain, note, progress_bar
from anonkit.utils.files import unused_name


def diarize(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A recording, or a folder of them.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="An .rttm file, a .txt of Audacity labels, or a folder. "
            "Default: an unused name in the working directory.",
        ),
    ] = None,
    speakers: Annotated[
        int | None, typer.Option(min=1, help="How many people speak. Default: estimated.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace existing turns, and any corrections in them.")
    ] = False,
    track: Track = None,
    channel: Channel = None,
    diarizer: Annotated[str | None, typer.Option(help="The diarizer. Default: clustering.")] = None,
    speaker_model: SpeakerModel = None,
    vad: Vad = None,
    jobs: Jobs = None,
) -> None:
    """Write who speaks when, to correct and give to `run --turns`."""
    name = (f"{source.resolve().name}-turns", "") if source.is_dir() else (source.stem, ".rttm")
    with progress_bar("Diarizing", 1) as advance:
        result = anonkit.diarize(
            source,
            output or unused_name(*name),
            speakers=speakers,
            force=force,
            track=track,
            channel=channel,
            diarizer=diarizer,
            progress=advance,
            speaker_model=speaker_model,
            vad=vad,
            workers=jobs,
        )
    for warning in result.warnings:
        note(f"warning: {warning}")
    note(f"Diarizer: {result.model}.")
    if result.skipped:
        note(f"Kept the turns that {len(result.skipped)} recordings already had.")
    for path, turns in result.turns.items():
        found = len({turn.speaker for turn in turns})
        counts = f"Speakers: {found}{f' of {speakers}' if speakers else ''}. Turns: {len(turns)}"
        note(f"{typer.format_filename(path)}: {counts if turns else 'No speech was found'}.")
    for cause in result.failures.values():
        complain(cause)
    if result.turns and result.output:
        typer.echo(typer.format_filename(result.output))
    raise typer.Exit(bool(result.failures))
