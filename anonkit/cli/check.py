"""`anonkit check`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from anonkit.cli.listener import Jobs, SpeakerModel, load_listener
from anonkit.cli.output import note, progress_bar
from anonkit.errors import AnonkitError
from anonkit.utils.files import unused_name

if TYPE_CHECKING:
    from anonkit.check.findings import Finding

LEAK = 3
"""The exit status that tells a leak from an error."""
_MOST_LINES = 8


def check(
    original: Annotated[
        Path, typer.Argument(metavar="ORIGINAL", help="A file, a folder or a Kaldi directory.")
    ],
    anonymized: Annotated[Path, typer.Argument(metavar="ANONYMIZED", help="What was made of it.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The page, an .html file. Else a new name."),
    ] = None,
    transcript: Annotated[
        bool, typer.Option("--transcript", help="Put the lost words in the page.")
    ] = False,
    players: Annotated[
        bool, typer.Option("--players", help="Put audio, original voices included, in the page.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print all findings as JSON.")] = False,
    speaker_model: SpeakerModel = None,
    recognizer: Annotated[
        str, typer.Option(help="wav2vec2 for English, whisper for other languages, or none.")
    ] = "wav2vec2",
    jobs: Jobs = None,
) -> None:
    """Look for leaked voices and lost words, and write a page about it."""
    from anonkit.check.check import Checker
    from anonkit.check.page import cut_excerpts, render_page
    from anonkit.check.pairs import find_pairs
    from anonkit.utils.files import atomic_path

    page = output or unused_name("check", ".html")
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise AnonkitError(f"{page}: the page must be a file whose name ends in .html")
    if (players or transcript) and anonymized.resolve() in page.resolve().parents:
        raise AnonkitError(f"{page}: a page that quotes the originals may not lie in {anonymized}")
    pairs = find_pairs(original, anonymized)
    page.parent.mkdir(parents=True, exist_ok=True)
    listener = load_listener(speaker_model=speaker_model, recognizer=recognizer)
    with Checker(listener, jobs) as checker, progress_bar("Checking", len(pairs)) as advance:
        report = checker.check(pairs, advance)

    if json:
        typer.echo(report.model_dump_json(indent=2))
    else:
        for finding in report.findings:
            _print(finding)
    text = render_page(report, transcript, cut_excerpts(report, pairs) if players else None)
    with atomic_path(page) as partial:
        partial.write_text(text, encoding="utf-8")
    leaking, unchecked = report.count("leak"), report.count("not checked")
    note(f"Passed: {report.count('passed')}. Leaking: {leaking}. Not checked: {unchecked}.")
    note(f"Page: {typer.format_filename(page)}")
    raise typer.Exit(LEAK if leaking else bool(unchecked))


def _print(finding: Finding) -> None:
    facts = [finding.verdict.replace("leak", "LEAK")]
    if finding.problem:
        facts.append(finding.problem)
    if finding.likeness is not None:
        facts.append(f"likeness to the speaker {finding.likeness:.0%}")
    elif not finding.problem:
        facts.append("too little speech to compare voices")
    if finding.words:
        facts.append(f"{finding.lost} of {finding.words} words lost")
    if finding.silenced:
        facts.append(f"{finding.silenced:.1f} s silenced")
    typer.echo(f"{finding.name}: {'; '.join(facts)}")
    for passage in finding.passages[:_MOST_LINES]:
        words = f": {' '.join(passage.lost)}" if passage.lost else ""
        typer.echo(f"  {passage.place}  {passage.meaning}{words}")
    if more := finding.passages[_MOST_LINES:]:
        typer.echo(f"  and {len(more)} more passages, which the page and --json list")
