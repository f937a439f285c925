"""`anonkit diarize`."""

from pathlib import Path
from typing import Annotated

import typer

from anonkit.cli.listener import Jobs, SpeakerModel, load_listener
from anonkit.cli.output import complain, note, progress_bar
from anonkit.errors import AnonkitError
from anonkit.utils.files import unused_name

_SUFFIXES = ".rttm", ".txt"


def diarize(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A recording, or a folder of them.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="An .rttm file, a .txt of Audacity labels, or a folder. Else a new name.",
        ),
    ] = None,
    speakers: Annotated[
        int | None, typer.Option(min=1, help="How many people speak. Else it is estimated.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace existing turns, and any corrections in them.")
    ] = False,
    speaker_model: SpeakerModel = None,
    jobs: Jobs = None,
) -> None:
    """Write who speaks when, to correct and give to `run --turns`."""
    from concurrent.futures import ThreadPoolExecutor

    from anonkit.annotations.turns import write_turns
    from anonkit.audio import Recording
    from anonkit.check.diarization import find_turns, hear_windows
    from anonkit.check.scale import Scale
    from anonkit.utils.parallel import default_workers

    output, targets = _plan(source, output)
    due = {path: target for path, target in targets.items() if force or not target.exists()}
    if not due:
        raise AnonkitError(f"{output}: has turns already, perhaps corrected; --force replaces them")
    if len(due) < len(targets):
        note(f"Kept the turns that {len(targets) - len(due)} recordings already had.")
    listener = load_listener(speaker_model=speaker_model, recognizer="none")
    failures = 0
    with (
        ThreadPoolExecutor(jobs or default_workers()) as pool,
        progress_bar("Listening", len(due)) as advance,
    ):
        scale = Scale.measure(listener, pool)
        for path, target in due.items():
            try:
                windows = hear_windows(Recording.from_file(path), listener, pool, advance)
            except AnonkitError as error:
                complain(str(error))
                failures += 1
                continue
            turns = find_turns(windows, scale, speakers)
            write_turns(target, turns, path.stem)
            found = len({turn.speaker for turn in turns})
            counts = (
                f"Speakers: {found}{f' of {speakers}' if speakers else ''}. Turns: {len(turns)}"
            )
            note(f"{typer.format_filename(path)}: {counts if turns else 'No speech was found'}.")
    if failures < len(due):
        typer.echo(typer.format_filename(output))
    raise typer.Exit(bool(failures))


def _plan(source: Path, output: Path | None) -> tuple[Path, dict[Path, Path]]:
    """Return the output, and the file of turns for each recording."""
    from anonkit.corpus import read_corpus

    if not source.exists():
        raise AnonkitError(f"{source}: no such file or folder")
    if source.is_dir():
        folder = output or unused_name(f"{source.resolve().name}-turns")
        if folder.is_file() or folder.suffix.lower() in _SUFFIXES:
            raise AnonkitError(f"{folder}: the output must be a folder here")
        return folder, {u.path: folder / f"{u.id}.rttm" for u in read_corpus(source).utterances}
    target = output or unused_name(source.stem, ".rttm")
    if target.is_dir() or not target.suffix:
        target /= f"{source.stem}.rttm"
    if target.suffix.lower() not in _SUFFIXES:
        raise AnonkitError(f"{target}: the output's name must end in .rttm or .txt")
    if target.exists() and target.samefile(source):
        raise AnonkitError(f"{target}: is the input, and inputs are never overwritten")
    return target, {source: target}
