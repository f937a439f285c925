"""`anonkit run`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from anonkit import defaults
from anonkit.cli.method_flags import flag, given_flags
from anonkit.cli.output import complain, note, progress_bar

Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, help="Threads, or workers of Ray. Else one for each core."),
]
Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Anonymize on a Ray cluster: HOST:PORT, auto or local."),
]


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
        typer.Option(
            "--output",
            "-o",
            help="A folder, or a file whose suffix gives the format. Else a new name.",
        ),
    ] = None,
    output_format: Annotated[
        str | None,
        typer.Option(
            "--format",
            help="For a folder: wav (default), flac, mp3, m4a, ogg or opus; "
            "or mp4, mov, mkv or webm, which keep a video's picture.",
        ),
    ] = None,
    method: Annotated[
        str, typer.Option("--method", "-m", help="One of the methods below.")
    ] = defaults.METHOD,
    voices: Annotated[
        Literal["auto", "utterance", "speaker", "one"],
        typer.Option(
            help="A pseudo-voice for each file, for each speaker, or for everything. "
            "auto: for each name in --turns or --channels, else for each file."
        ),
    ] = "auto",
    channels: Annotated[
        str,
        typer.Option(
            help="mix; or split, to keep each channel with a voice of its own; "
            "or the speakers on them, as in ann,bob."
        ),
    ] = "mix",
    turns: Annotated[
        Path | None,
        typer.Option(help="Who speaks when: an RTTM file, Audacity labels, or a folder of them."),
    ] = None,
    mute: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPANS",
            help="What to silence: a span such as 1:02-1:04.5, a file that lists spans, "
            "or a folder of such files. May be repeated.",
        ),
    ] = None,
    key_file: Annotated[
        Path | None,
        typer.Option(help="A file with a secret that makes output repeatable; or set ANONKIT_KEY."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Also do the files that an earlier run finished.")
    ] = False,
    jobs: Jobs = None,
    ray: Ray = None,
) -> None:
    """Anonymize recordings, and print where the output is."""
    from anonkit.batch.plan import make_plan
    from anonkit.batch.runner import run_batch
    from anonkit.pipeline.pipeline import PipelineConfig
    from anonkit.pipeline.voices import Voices, read_key

    secret = Voices(voices, read_key(key_file) if key_file else None)
    setup = PipelineConfig.of(method, given_flags(context), secret, jobs, flag)
    plan = make_plan(inputs or [defaults.SAMPLE], output, output_format)
    plan.add_annotations(turns, mute or (), channels)
    if not inputs:
        note(f"No input was given, so this anonymizes the bundled sample, {defaults.SAMPLE}")
    with progress_bar("Anonymizing", len(plan.jobs)) as advance:
        result = run_batch(plan, setup, advance, force=force, ray=ray)

    for cause in result.failures.values():
        complain(cause)
    if len(plan.jobs) > 1:
        speakers = {
            name for job in plan.jobs for name in secret.shared(job.speaker, job.annotations.names)
        }
        by_speaker = f" Speakers: {len(speakers)}." if any(speakers) else ""
        note(f"Anonymized {len(result.written)} of {len(plan.jobs)} files.{by_speaker}")
    if result.skipped:
        note(
            f"Skipped {len(result.skipped)} that an earlier run finished; --force does them again."
        )
    if result.written:
        typer.echo(typer.format_filename(result.output))
    if result.failures:
        raise typer.Exit(1)
