"""Who speaks when, and what to mute: RTTM files, Audacity labels and typed lists of spans."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from anonkit.errors import AnonkitError
from anonkit.files import atomic_path, read_text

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
_HEADER = re.compile(r"\W*(start|begin|from)\D*?[\W_](end|stop|to)(?![a-z])\D*", re.IGNORECASE)
_NOTHING = re.compile(r"(#|;;|\\ ).*|[ ,;]*")
"""Comments, the frequencies of Audacity's spectral labels, and empty rows."""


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
    """Return labelled spans by the recording that RTTM gives; other kinds of file give "".

    With `named`, each label is a speaker's name and may not be left out.
    """
    found: dict[str, list[Turn]] = {}
    for number, line in _lines(path):
        try:
            recording, turn = _parse_rttm(line) or ("", parse_span(line))
            if named and not turn.speaker:
                raise AnonkitError("names no speaker")
        except AnonkitError as error:
            raise AnonkitError(f"{path}, line {number}: {error}") from None
        found.setdefault(recording, []).append(turn)
    return found


def parse_span(text: str) -> Turn:
    """Read a start, an end and perhaps a label, such as `12.5 14 Ann` or `1:02-1:04.5`."""
    match = next(filter(None, (span.fullmatch(tidy(text)) for span in _SPANS)), None)
    if not match:
        raise AnonkitError("expected a start and an end, as in '12.5 14' or '1:02-1:04.5'")
    start, end = _seconds(match["start"]), _seconds(match["end"])
    if end <= start:
        raise AnonkitError(f"the end, {match['end']}, is not after the start, {match['start']}")
    return Turn(start, end, (match["label"] or "").rstrip(",; ").strip('" '))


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


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    for number, raw in enumerate(read_text(path).split("\n"), 1):
        line = tidy(raw)
        if not (_NOTHING.fullmatch(line) or _HEADER.fullmatch(line) or _RTTM_OTHER.match(line)):
            yield number, line


def _parse_rttm(line: str) -> tuple[str, Turn] | None:
    if not line.upper().startswith("SPEAKER "):
        return None
    if not (match := _RTTM_TURN.fullmatch(line)):
        raise AnonkitError("expected 'SPEAKER recording 1 start duration <NA> <NA> name <NA> <NA>'")
    start = _seconds(match["start"])
    end = round(start + _seconds(match["length"]), 9)
    label = "" if match["label"] == "<NA>" else match["label"]
    return rttm_name(match["recording"]), Turn(start, max(start, end), label)


def _seconds(text: str) -> float:
    parts = [float(part) for part in text.replace(",", ".").split(":")]
    if any(part >= 60 for part in parts[1:]):
        raise AnonkitError(f"{text} is not a time")
    return sum(part * 60**place for place, part in enumerate(reversed(parts)))
