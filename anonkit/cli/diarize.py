"""`anonkit diarize`."""

from pathlib import Path
from typing import Annotated

import typer

from anonkit.cli.listener import Jobs, SpeakerModel, load_listener, unused_name
from anonkit.cli.output import note, progress_bar
from anonkit.errors import AnonkitError


def diarize(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A recording.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="An .rttm file, or a .txt of Audacity labels. Else a new name."
        ),
    ] = None,
    speakers: Annotated[
        int | None, typer.Option(min=1, help="How many people speak. Else it is estimated.")
    ] = None,
    speaker_model: SpeakerModel = None,
    jobs: Jobs = None,
) -> None:
    """Write who speaks when, to correct and give to `run --turns`."""
    from concurrent.futures import ThreadPoolExecutor

    from anonkit.audio import Recording
    from anonkit.listening.diarization import find_turns, hear_windows
    from anonkit.listening.scale import Scale
    from anonkit.parallel import default_workers
    from anonkit.turns import write_turns

    target = output or unused_name(source.stem, ".rttm")
    if target.suffix.lower() not in (".rttm", ".txt") or target.is_dir():
        raise AnonkitError(f"{target}: the output must be a file whose name ends in .rttm or .txt")
    recording = Recording.from_file(source)
    if target.exists() and target.samefile(source):
        raise AnonkitError(f"{target}: is the input, and inputs are never overwritten")
    listener = load_listener(speaker_model=speaker_model, recognizer="none")
    with (
        ThreadPoolExecutor(jobs or default_workers()) as pool,
        progress_bar("Listening", 1) as advance,
    ):
        scale = Scale.measure(listener, pool)
        turns = find_turns(hear_windows(recording, listener, pool, advance), scale, speakers)
    write_turns(target, turns, source.stem)
    found = len({turn.speaker for turn in turns})
    if speakers and found < speakers:
        note(f"warning: only {found} of the {speakers} speakers could be told apart")
    note(f"Speakers: {found}. Turns: {len(turns)}." if turns else "No speech was found.")
    typer.echo(typer.format_filename(target))
