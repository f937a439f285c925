"""Times and spans as people type them."""

import re

from anonkit.annotations.model import Span, Turn
from anonkit.annotations.names import normalize
from anonkit.errors import AnonkitError

TIME = r"(?:\d+:){0,2}(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_TO = r" ?(?:[\u2013\u2014-]|--?>|to) ?"
_LIST_MARKER = re.compile(r"(?:#?\d+[.:)]|\(\d+\)|[-*\u2022]) ")
_SPANS = [
    re.compile(
        rf'["[(]?(?P<start>{time})"?(?:{between})"?(?P<end>{time})["\])]?(?:{after}(?P<label>.*))?'
    )
    for time, between, after in (
        (TIME, rf"{_TO}| ?[;|] ?| ", r"(?: ?[;|] ?|[,:]? |,(?=\d+:))"),
        # Where commas part the cells, none is a decimal mark.
        (TIME.replace("[.,]", r"\."), " ?, ?", "(?: ?, ?| )"),
    )
]
_FURTHER_SPAN = re.compile(
    rf"(?:^|[,;&+/] ?|\band | (?=\d+:))(?P<start>{TIME}){_TO}(?P<end>\d+(?::\d+)*(?:[.,]\d+)?)"
    r"(?=$|[ ;]|,(?: |$|\d+:))"
)
_TIME_IN_LABEL = re.compile(
    rf"^\W*\d|\d(?:[:., ]|{_TO})\d|\d ?(?:s|secs?|seconds|min)\b|(?:[,;&]|\band|\bat|\balso) ?\d"
)


def parse_span(text: str) -> Turn:
    """Read a start, an end and perhaps a label, such as `12.5 14 Ann` or `1:02-1:04.5`."""
    text = normalize(text)
    if marker := _LIST_MARKER.match(text):
        text = text[marker.end() :]
    match = next(filter(None, (span.fullmatch(text) for span in _SPANS)), None)
    if not match:
        raise AnonkitError("expected a start and an end, as in '12.5 14' or '1:02-1:04.5'")
    return make_turn(match["start"], match["end"], (match["label"] or "").strip(',;" '))


def parse_spans(text: str) -> tuple[list[Span], str]:
    """Read every span on a line, and the words left over. A time that is in no span is refused."""
    first = parse_span(text)
    turns = [first]
    turns += [make_turn(m["start"], m["end"]) for m in _FURTHER_SPAN.finditer(first.speaker)]
    label = _FURTHER_SPAN.sub(" ", first.speaker).strip(",; ")
    if _TIME_IN_LABEL.search(label):
        raise AnonkitError(
            f"cannot tell whether '{label}' is a label or another time; "
            "write one span on a line, with no numbers after it"
        )
    return [(turn.start, turn.end) for turn in turns], label


def make_turn(start: str, end: str, label: str = "") -> Turn:
    if parse_time(end) <= parse_time(start):
        raise AnonkitError(f"the end, {end}, is not after the start, {start}")
    return Turn(parse_time(start), parse_time(end), label)


def parse_time(text: str) -> float:
    """Return the seconds in `12.5`, `1:02,5` or `1:02:03`."""
    parts = text.replace(",", ".").split(":")
    if not re.fullmatch(TIME, text) or any(float(part) >= 60 for part in parts[1:]):
        raise AnonkitError(f"{text} is not a time")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(parts)))
