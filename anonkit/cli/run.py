"""`anonkit run`."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from anonkit import defaults
from anonkit.cli.method_flags import flag, method_options
from anonkit.cli.output import complain, note, progress_bar
from anonkit.cli.stdio import DASH, stdin_file, stdout_file
from anonkit.errors import AnonkitError

if TYPE_CHECKING:
    from anonkit.batch.result import Result

_MAX_IGNORED_SHOWN = 20

Method = Annotated[str, typer.Option("--method", "-m", help="One of the methods below.")]
KeyFile = Annotated[
    Path | None,
    typer.Option(
        help="A file with a secret that makes output repeatable. "
        "Default: the secret in ANONKIT_KEY, or a random one."
    ),
]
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
            help="Audio files, folders or Kaldi data directories, or - for standard input. "
            "Default: a bundled sample.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A folder, a file whose suffix gives the format, or - for standard output. "
            "Default: an unused name in the working directory.",
        ),
    ] = None,
    output_format: Annotated[
        str | None,
        typer.Option(
            "--format",
            help="For a folder or -: wav (default), flac, mp3, m4a, ogg or opus; "
            "or mp4, mov, mkv or webm, which keep a video's picture.",
        ),
    ] = None,
    method: Method = defaults.METHOD,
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
    key_file: KeyFile = None,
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
    from anonkit.batch.plan import format_suffix, make_plan
    from anonkit.batch.runner import run_batch
    from anonkit.pipeline.pipeline import PipelineConfig
    from anonkit.pipeline.voices import Voices

    options = method_options(context)
    config = PipelineConfig.of(method, options, Voices(voices, key_file), jobs, flag)
    if not inputs:
        note(f"No input was given, so this anonymizes the bundled sample, {defaults.SAMPLE}")
    sources, piped_out = inputs or [defaults.SAMPLE], output == DASH
    if DASH in (*sources, output) and (len(sources) > 1 or sources[0].is_dir() or ray):
        raise AnonkitError("-: standard input and output take a single file, and no --ray")
    with ExitStack() as stack:
        if piped_out:
            output = stack.enter_context(stdout_file(format_suffix(output_format)))
        if piped_in := sources == [DASH]:
            sources = [stack.enter_context(stdin_file(output))]
        plan = make_plan(sources, output, output_format)
        plan.annotate(turns, mute or (), channels, track, channel)
        with progress_bar("Anonymizing", len(plan.jobs)) as advance:
            result = run_batch(plan, config, advance, force=force, ray=ray)
        if piped_in:
            result = replace(result, files=(replace(result.files[0], source=DASH),))
        speakers = {name for job in plan.jobs for name in config.voices.shared(job) if name}
        _report(result, len(speakers), bool(mute))
        if result.written and not piped_out:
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
