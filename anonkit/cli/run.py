"""`anonkit run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from anonkit import defaults
from anonkit.cli.method_flags import flag, method_options
from anonkit.cli.output import complain, note, progress_bar

if TYPE_CHECKING:
    from anonkit.batch.result import Result

_MAX_IGNORED_SHOWN = 20

Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, help="Threads, or Ray workers. Default: one per core."),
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
            help="Audio files, folders or Kaldi data directories. Default: a bundled sample.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A folder, or a file whose suffix gives the format. "
            "Default: an unused name in the working directory.",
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
            "auto: for each name in --turns or --channels, otherwise for each file."
        ),
    ] = "auto",
    channels: Annotated[
        str,
        typer.Option(
            help="mix: average the channels. split: keep them, each with its own voice. "
            "Names, as in ann,bob: split, with these speakers."
        ),
    ] = "mix",
    channel: Annotated[
        int | None,
        typer.Option(min=1, help="Use only this channel, counting from 1. Default: all."),
    ] = None,
    track: Annotated[
        int | None,
        typer.Option(
            min=1, help="Use this audio track, counting from 1. Default: the file's default track."
        ),
    ] = None,
    turns: Annotated[
        Path | None,
        typer.Option(
            help="Who speaks when: RTTM, subtitles, labels or a table, or a folder of them."
        ),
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
        typer.Option(
            help="A file with a secret that makes output repeatable. "
            "Default: the secret in ANONKIT_KEY, or a random one."
        ),
    ] = None,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Redo finished files, and replace files that anonkit did not write."
        ),
    ] = False,
    jobs: Jobs = None,
    ray: Ray = None,
) -> None:
    """Anonymize recordings, and print where the output is."""
    from anonkit.batch.plan import make_plan
    from anonkit.batch.runner import run_batch
    from anonkit.pipeline.pipeline import PipelineConfig
    from anonkit.pipeline.voices import Voices

    options = method_options(context)
    config = PipelineConfig.of(method, options, Voices(voices, key_file), jobs, flag)
    plan = make_plan(inputs or [defaults.SAMPLE], output, output_format)
    plan.annotate(turns, mute or (), channels, track, channel)
    if not inputs:
        note(f"No input was given, so this anonymizes the bundled sample, {defaults.SAMPLE}")
    with progress_bar("Anonymizing", len(plan.jobs)) as advance:
        result = run_batch(plan, config, advance, force=force, ray=ray)
    speakers = {name for job in plan.jobs for name in config.voices.shared(job) if name}
    _report(result, len(speakers), bool(mute))
    if result.written:
        typer.echo(typer.format_filename(result.output))
    if result.failures:
        raise typer.Exit(1)


def _report(result: "Result", speakers: int, muting: bool) -> None:
    for line in result.notices:
        note(line)
    # One example of each kind comes first, so that many transcripts cannot hide one recording.
    kinds = {path.suffix.lower(): path for path in result.ignored}
    ignored = list(dict.fromkeys([*kinds.values(), *result.ignored]))
    shown = sorted(ignored[: max(_MAX_IGNORED_SHOWN, len(kinds))])
    for path in shown:
        note(f"{path}: ignored, since it is not audio that anonkit can read")
    if more := len(ignored) - len(shown):
        note(f"Ignored {more} more with the same suffixes.")
    for cause in result.failures.values():
        complain(cause)
    if len(result.files) > 1:
        by_speaker = f" Speakers: {speakers}." if speakers else ""
        note(f"Anonymized {len(result.written)} of {len(result.files)} files.{by_speaker}")
    if muting and result.written:
        spans, files = result.muted_spans, sum(bool(file.muted) for file in result.files)
        where = f", in {files} of {len(result.written)} files" if len(result.files) > 1 else ""
        note(f"Muted {spans} span{'s' * (spans != 1)}, {result.muted_seconds:.2f} s{where}.")
    if skipped := len(result.skipped):
        note(f"Skipped {skipped} that an earlier run finished; --force does them again.")
