"""`anonkit diarize` for Python."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from anonkit.annotations.model import Turn
from anonkit.annotations.turns import write_turns
from anonkit.audio import Recording
from anonkit.check.findings import format_time
from anonkit.check.notebook import html_table
from anonkit.check.streams import normalized_blocks
from anonkit.corpus import read_corpus
from anonkit.errors import AnonkitError
from anonkit.evaluation import RATE
from anonkit.interfaces import Samples
from anonkit.registry import load_model

_SUFFIXES = ".rttm", ".txt"


@dataclass(frozen=True)
class DiarizationResult:
    """What `anonkit.diarize` returns. Each recording is in `turns`, `failures` or `skipped`."""

    model: str
    warnings: list[str]
    output: Path | None
    """The file or folder that holds the turns."""
    skipped: list[Path]
    """Recordings whose file of turns existed, and was left as it is."""
    turns: dict[Path, list[Turn]] = field(default_factory=dict)
    failures: dict[Path, str] = field(default_factory=dict)

    def _repr_html_(self) -> str:
        rows = [
            (path, format_time(turn.start), format_time(turn.end), turn.speaker)
            for path, turns in self.turns.items()
            for turn in turns
        ]
        notes = [*self.failures.values(), *self.warnings, f"Diarizer: {self.model}."]
        return html_table(("Recording", "Start", "End", "Speaker"), rows, notes)


def diarize(
    source: str | Path,
    output: str | Path | None = None,
    *,
    speakers: int | None = None,
    force: bool = False,
    track: int | None = None,
    channel: int | None = None,
    diarizer: str | None = None,
    progress: Callable[[float], None] = lambda _: None,
    **options: object,
) -> DiarizationResult:
    """Find who speaks when in a recording, a folder or a Kaldi directory.

    The arguments are the flags of `anonkit diarize`, but turns are written only if there is an
    `output`. `options` go to the diarizer: the default takes `speaker_model`, `vad` and `workers`.
    Raises if no recording could be done.
    """
    if speakers is not None and speakers < 1:
        raise AnonkitError(f"speakers must be at least 1, not {speakers}")
    destination, targets = _plan(Path(source), None if output is None else Path(output))
    due = {
        path: target
        for path, target in targets.items()
        if force or not (target and os.path.lexists(target))
    }
    if not due:
        raise AnonkitError(
            f"{destination}: has turns already, perhaps corrected; --force replaces them"
        )
    chosen = {name: value for name, value in options.items() if value is not None}
    model = load_model("diarizer", diarizer, "cpu", **chosen)
    skipped = [path for path in targets if path not in due]
    result = DiarizationResult(model.label, [*model.warnings], destination, skipped)

    def blocks(recording: Recording) -> Iterator[Samples]:
        for block in normalized_blocks(recording):
            yield block
            progress(len(block) / recording.length_at(RATE) / len(due))

    for path, target in due.items():
        try:
            recording = Recording.from_file(path, track, channel)
            result.turns[path] = model.diarize(blocks(recording), speakers)
        except AnonkitError as error:
            result.failures[path] = str(error)
            continue
        result.warnings.extend(f"{path}: {notice}" for notice in recording.notices)
        if target:
            write_turns(target, result.turns[path], path.stem)
    if not result.turns and not skipped:
        raise AnonkitError(next(iter(result.failures.values())))
    return result


def _plan(source: Path, output: Path | None) -> tuple[Path | None, dict[Path, Path | None]]:
    """Return the output, and the file of turns for each recording."""
    if not source.exists():
        raise AnonkitError(f"{source}: no such file or folder")
    if str(output) == "-":
        raise AnonkitError("-: turns cannot go to standard output; name a file or a folder")
    if source.is_dir():
        if output and (output.is_file() or output.suffix.lower() in _SUFFIXES):
            raise AnonkitError(f"{output}: the output must be a folder here")
        utterances = read_corpus(source).utterances
        return output, {u.path: output and output / f"{u.id}.rttm" for u in utterances}
    if output:
        if output.is_dir() or not (output.suffix or output.exists()):
            output /= f"{source.stem}.rttm"
        if output.suffix.lower() not in _SUFFIXES:
            raise AnonkitError(f"{output}: the output's name must end in .rttm or .txt")
        if output.exists() and output.samefile(source):
            raise AnonkitError(f"{output}: is the input, and inputs are never overwritten")
    return output, {source: output}
