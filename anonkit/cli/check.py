"""`anonkit check`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import anonkit
from anonkit.cli.model_flags import Channel, Jobs, SpeakerModel, Track, Vad
from anonkit.cli.output import note, progress_bar
from anonkit.utils.files import unused_name

if TYPE_CHECKING:
    from anonkit.check.findings import Finding

LEAK = 3
"""The exit status that tells a leak from an error."""
_MAX_LINES = 8


def check(
    original: Annotated[
        Path, typer.Argument(metavar="ORIGINAL", help="A file, a folder or a Kaldi directory.")
    ],
    anonymized: Annotated[
        Path, typer.Argument(metavar="ANONYMIZED", help="Its anonymized version.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="The page, an .html file. Default: an unused name in the working directory.",
        ),
    ] = None,
    transcript: Annotated[
        bool, typer.Option("--transcript", help="Put the lost words in the page.")
    ] = False,
    players: Annotated[
        bool, typer.Option("--players", help="Put audio, original voices included, in the page.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print all findings as JSON.")] = False,
    mute: Annotated[
        list[str] | None,
        typer.Option(help="Spans that were muted on purpose, as for run. They must be silent."),
    ] = None,
    track: Track = None,
    channel: Channel = None,
    speaker_model: SpeakerModel = None,
    recognizer: Annotated[
        str,
        typer.Option(
            help="A recognizer's name, or none. auto is wav2vec2 for English and whisper otherwise."
        ),
    ] = "auto",
    language: Annotated[
        str | None, typer.Option(help="A code such as en or fr. Default: detected.")
    ] = None,
    vad: Vad = None,
    jobs: Jobs = None,
) -> None:
    """Look for leaked voices and lost speech, and write a page about it."""
    from anonkit.check.findings import describe_models

    page = output or unused_name("check", ".html")
    with progress_bar("Checking", 1) as advance:
        report = anonkit.check_release(
            original,
            anonymized,
            page,
            transcript=transcript,
            players=players,
            mute=mute or (),
            track=track,
            channel=channel,
            speaker_model=speaker_model,
            recognizer=recognizer,
            language=language,
            vad=vad,
            workers=jobs,
            progress=advance,
        )
    for warning in report.warnings:
        note(f"warning: {warning}")
    note(describe_models(report.models))
    if json:
        typer.echo(report.model_dump_json(indent=2))
    else:
        for finding in report.findings:
            _print(finding)
    note(
        f"Passed: {report.count('passed')}. Leaking: {report.count('leak')}. "
        f"Speech lost: {report.count('speech lost')}. Not checked: {report.count('not checked')}."
    )
    note(f"Page: {typer.format_filename(page)}")
    raise typer.Exit(LEAK if report.count("leak") else not report.passed)


def _print(finding: Finding) -> None:
    facts = [
        finding.verdict.replace("leak", "LEAK"),
        *filter(None, (finding.loss, finding.problem)),
    ]
    if finding.similarity is not None:
        facts.append(f"similarity to the speaker {finding.similarity:.0%}")
    elif finding.verdict == "passed":
        facts.append("too little speech to compare voices")
    if finding.words:
        facts.append(f"{finding.lost} of {finding.words} words lost")
    if finding.languages:
        facts.append(f"language {', '.join(finding.languages)}")
    if finding.silenced:
        facts.append(f"{finding.silenced:.1f} s silenced")
    typer.echo(f"{finding.name}: {'; '.join(facts)}")
    for passage in finding.passages[:_MAX_LINES]:
        words = f": {' '.join(passage.lost)}" if passage.lost else ""
        typer.echo(f"  {passage.place}  {passage.meaning}{words}")
    if more := finding.passages[_MAX_LINES:]:
        typer.echo(f"  and {len(more)} more passages, which the page and --json list")
