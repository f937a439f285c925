"""Who speaks when, and what to mute: RTTM, Audacity labels, tables and typed lists of spans."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from anonkit.corpus.spreadsheet import read_sheet
from anonkit.errors import AnonkitError
from anonkit.utils.files import atomic_path, read_text

_TIME = r"(?:\d+:){0,2}(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_RTTM_TURN = re.compile(
    rf"SPEAKER (?P<recording>.+?) \S+ (?P<start>{_TIME}) (?P<length>{_TIME}) [^\d ]\S* \S+ "
    r"(?P<label>.+?)(?: (?:<NA>|\d*\.\d+)){0,2}",
    re.IGNORECASE,
)
_RTTM_OTHER = re.compile(
    r"(SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-(LEX|SPEECH)|FILLER|EDIT|IP|SU|CB|A/P) "
)
_SPANS = [
    re.compile(rf'"?(?P<start>{time})"?(?:{between})"?(?P<end>{time})"?(?:{after}(?P<label>.*))?')
    for time, between, after in (
        (_TIME, r" ?(?:[;|\u2013\u2014-]|-->|to) ?| ", r"(?: ?[;|] ?|,? )"),
        # Where commas part the cells, none is a decimal mark.
        (_TIME.replace("[.,]", r"\."), " ?, ?", "(?: ?, ?| )"),
    )
]
_NOTHING = re.compile(r"(#+ |;;|\\ ).*|[ ,;#]*")
"""Comments, the frequencies of Audacity's spectral labels, and empty rows."""

_UNITS = ("", "s", "sec", "seconds", "time", "times")
_COLUMNS = {
    "start": [word + unit for word in ("start", "begin", "from", "onset") for unit in _UNITS],
    "end": [word + unit for word in ("end", "stop", "to", "offset") for unit in _UNITS],
    "recording": ["file", "filename"],
}
_HEADER = re.compile(
    r'^(?!#)(?:[^\d\n]*[,;\t|])?[ "]*(?:start|begin|from|onset)[^\d\n]*$', re.I | re.MULTILINE
)


@dataclass(frozen=True)
class Turn:
    """A stretch in which one person speaks, in seconds from the start of the audio."""

    start: float
    end: float
    speaker: str

    def __post_init__(self) -> None:
        if not 0 <= self.start <= self.end < math.inf:
            raise AnonkitError(f"{self.start} s to {self.end} s is not a stretch of a recording")


def read_turns(path: str | Path, named: bool = True) -> list[Turn]:
    """Return the turns in an RTTM file or in Audacity labels, which must be of one recording."""
    by_recording = read_labels(Path(path), named)
    if len(by_recording) > 1:
        raise AnonkitError(f"{path}: has turns of {len(by_recording)} recordings, not of one")
    return next(iter(by_recording.values()), [])


def read_labels(path: Path, named: bool) -> dict[str, list[Turn]]:
    """Return labelled spans by the recording that the file gives, or by "" if it gives none.

    With `named`, each label is a speaker's name and may not be left out.
    """
    text = read_text(path)
    found: dict[str, list[Turn]] = {}
    for place, row in _table(path, named) if _HEADER.search(text) else _lines(path, text):
        try:
            recording, turn = _parse_line(row) if isinstance(row, str) else _parse_cells(row)
            if named and not turn.speaker:
                raise AnonkitError("names no speaker")
        except AnonkitError as error:
            raise AnonkitError(f"{place}: {error}") from None
        found.setdefault(rttm_name(recording), []).append(turn)
    return found


def parse_span(text: str) -> Turn:
    """Read a start, an end and perhaps a label, such as `12.5 14 Ann` or `1:02-1:04.5`."""
    match = next(filter(None, (span.fullmatch(tidy(text)) for span in _SPANS)), None)
    if not match:
        raise AnonkitError("expected a start and an end, as in '12.5 14' or '1:02-1:04.5'")
    return _turn(match["start"], match["end"], (match["label"] or "").strip(',;" '))


def write_turns(path: str | Path, turns: Iterable[Turn], recording: str) -> None:
    """Write RTTM if the name ends in `.rttm`, and otherwise Audacity labels."""
    if Path(path).suffix.lower() == ".rttm":
        lines = [
            f"SPEAKER {rttm_name(recording)} 1 {turn.start:.3f} {turn.end - turn.start:.3f} "
            f"<NA> <NA> {rttm_name(turn.speaker)} <NA> <NA>\n"
            for turn in turns
        ]
    else:
        lines = [f"{turn.start:.6f}\t{turn.end:.6f}\t{tidy(turn.speaker)}\n" for turn in turns]
    with atomic_path(path) as partial:
        partial.write_text("".join(lines), encoding="utf-8", errors="replace", newline="\n")


def rttm_name(name: str) -> str:
    """Return a name as one field of RTTM."""
    return tidy(name).replace(" ", "_")


def tidy(text: str) -> str:
    """Make text that looks the same compare the same."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _lines(path: Path, text: str) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(map(tidy, text.split("\n")), 1):
        if not (_NOTHING.fullmatch(line) or _RTTM_OTHER.match(line)):
            yield f"{path}, line {number}", line


def _table(path: Path, named: bool) -> Iterator[tuple[str, dict[str, str]]]:
    columns = _COLUMNS | {"speaker": ["name", "label"]} if named else _COLUMNS
    return read_sheet(path, columns, ("start", "end"))


def _parse_cells(cells: dict[str, str]) -> tuple[str, Turn]:
    return cells["recording"], _turn(cells["start"], cells["end"], tidy(cells.get("speaker", "")))


def _parse_line(line: str) -> tuple[str, Turn]:
    if not line.upper().startswith("SPEAKER "):
        return "", parse_span(line)
    if not (match := _RTTM_TURN.fullmatch(line)):
        raise AnonkitError("expected 'SPEAKER recording 1 start duration <NA> <NA> name <NA> <NA>'")
    start = _seconds(match["start"])
    end = round(start + _seconds(match["length"]), 9)
    label = "" if match["label"] == "<NA>" else match["label"]
    return match["recording"], Turn(start, max(start, end), label)


def _turn(start: str, end: str, label: str) -> Turn:
    if _seconds(end) <= _seconds(start):
        raise AnonkitError(f"the end, {end}, is not after the start, {start}")
    return Turn(_seconds(start), _seconds(end), label)


def _seconds(text: str) -> float:
    parts = text.replace(",", ".").split(":")
    if not re.fullmatch(_TIME, text) or any(float(part) >= 60 for part in parts[1:]):
        raise AnonkitError(f"{text} is not a time")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(parts)))
