"""Reading and writing files of turns or spans: RTTM, Audacity labels, tables and typed lists."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from anonkit.annotations import transcripts
from anonkit.annotations.model import Turn as Turn
from anonkit.annotations.model import unify_speakers
from anonkit.annotations.names import normalize, rttm_name
from anonkit.annotations.spans import TIME, make_turn, parse_span, parse_spans, parse_time
from anonkit.annotations.transcripts import error_at
from anonkit.corpus.folder import AUDIO_SUFFIXES
from anonkit.corpus.spreadsheet import OTHER_CELLS, read_sheet
from anonkit.errors import AnonkitError
from anonkit.utils.files import atomic_path, read_text

_READERS = {
    ".eaf": transcripts.read_elan,
    ".json": transcripts.read_whisper,
    ".srt": transcripts.read_subtitles,
    ".textgrid": transcripts.read_textgrid,
    ".vtt": transcripts.read_subtitles,
}
SUFFIXES = frozenset({".csv", ".lab", ".rttm", ".tsv", ".txt", *_READERS})

_RTTM_TURN = re.compile(
    rf"SPEAKER (?P<recording>.+?) \S+ (?P<start>{TIME}) (?P<length>{TIME}) [^\d ]\S* \S+ "
    rf"(?P<label>speaker \d+|.+?)(?: (?:<NA>|-?{TIME})){{0,2}}",
    re.IGNORECASE,
)
_RTTM_OTHER = re.compile(
    r"(SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-(LEX|SPEECH)|FILLER|EDIT|IP|SU|CB|A/P) "
)
_AUDACITY_LABEL = re.compile(r"(\d+[.,]\d{6}\t){2}[^\t]*")
_NO_CONTENT = re.compile(r"(#+ |;;|\\ |SPKR-INFO ).*|[ ,;#]*")
"""Comments, the frequencies of Audacity's spectral labels, and empty rows."""

_UNITS = ("", "s", "sec", "seconds", "time", "times")
_MEDIA = ("", "audio", "wav", "video", "media", "source", "recording", "clip", "utterance")
_COLUMNS = {
    "start": [word + unit for word in ("start", "begin", "from", "onset") for unit in _UNITS],
    "end": [word + unit for word in ("end", "stop", "to", "offset") for unit in _UNITS],
    "recording": [
        *("fileid", "recordingid", "utt", "uri", "interview", *_MEDIA[1:]),
        *(media + word for media in _MEDIA for word in ("file", "filename", "filepath", "path")),
    ],
}
_HEADER = re.compile(
    r'^(?!#)(?:[^\d\n]*[,;\t|])?[ "]*(?:start|begin|from|onset)[^\d\n]*$', re.I | re.MULTILINE
)
_WHISPER_TSV = re.compile(r"start\tend\ttext\n\d+\t\d{3,}\t")


def read_turns(path: str | Path, named: bool = True) -> list[Turn]:
    """Return the turns in a file of any supported format, which must be of one recording."""
    by_recording = read_labels(Path(path), named)
    if len(by_recording) > 1:
        raise AnonkitError(f"{path}: has turns of {len(by_recording)} recordings, not of one")
    return unify_speakers(list(by_recording.values()) or [[]])[0]


def read_labels(path: Path, named: bool) -> dict[str, list[Turn]]:
    """Return labelled spans by the recording that the file gives, or by "" if it gives none.

    With `named`, each label is a speaker's name. Without, the spans are to be muted, and every
    line is either returned or refused.
    """
    if reader := _READERS.get(path.suffix.lower()):
        return _check_transcript(path, reader(path, named), named)
    text = read_text(path)
    header = _HEADER.search(text)
    rows = (
        _read_table(path, text, header.start(), named) if header else _read_lines(path, text, named)
    )
    found: dict[str, list[Turn]] = {}
    for place, recording, turn in rows:
        if named and not turn.speaker:
            raise AnonkitError(f"{place}: names no speaker")
        found.setdefault(rttm_name(recording), []).append(turn)
    return found


def write_turns(path: str | Path, turns: Iterable[Turn], recording: str) -> None:
    """Write RTTM if the name ends in `.rttm`, and otherwise Audacity labels."""
    if Path(path).suffix.lower() == ".rttm":
        lines = [
            f"SPEAKER {rttm_name(recording)} 1 {turn.start:.3f} {turn.end - turn.start:.3f} "
            f"<NA> <NA> {rttm_name(turn.speaker)} <NA> <NA>\n"
            for turn in turns
        ]
    elif Path(path).suffix.lower() in _READERS:
        raise AnonkitError(f"{path}: turns are written as .rttm, or as Audacity labels in .txt")
    else:
        lines = [f"{turn.start:.6f}\t{turn.end:.6f}\t{normalize(turn.speaker)}\n" for turn in turns]
    with atomic_path(path) as partial:
        partial.write_text("".join(lines), encoding="utf-8", errors="replace", newline="\n")


def _check_transcript(path: Path, turns: Sequence[Turn], named: bool) -> dict[str, list[Turn]]:
    """A diarizer may leave some segments without a speaker, but not all."""
    kept = [turn for turn in turns if turn.speaker or not named]
    if turns and not kept:
        raise AnonkitError(f"{path}: names no speaker")
    for turn in kept:
        if turn.start == turn.end and not named:
            raise AnonkitError(f"{path}: the span at {turn.start:g} s has no length")
    return {"": kept} if kept else {}


def _read_table(
    path: Path, text: str, header_at: int, named: bool
) -> Iterator[tuple[str, str, Turn]]:
    if _WHISPER_TSV.match(text):
        raise AnonkitError(f"{path}: Whisper's TSV counts milliseconds; give its JSON or SRT")
    for number, line in enumerate(text[:header_at].split("\n"), 1):
        try:
            parse_span(line)
        except AnonkitError:
            continue
        raise AnonkitError(f"{path}, line {number}: is a span, but comes before the header")
    columns = _COLUMNS | {"speaker": ["name", "label"]} if named else _COLUMNS
    for place, cells in read_sheet(path, columns, ("start", "end")):
        with error_at(place):
            turn = make_turn(cells["start"], cells["end"], normalize(cells.get("speaker", "")))
        yield place, cells["recording"] or _audio_name(cells[OTHER_CELLS].split("\n")), turn


def _read_lines(path: Path, text: str, named: bool) -> Iterator[tuple[str, str, Turn]]:
    for number, raw in enumerate(text.split("\n"), 1):
        place, line = f"{path}, line {number}", normalize(raw)
        if _NO_CONTENT.fullmatch(line) or (named and _RTTM_OTHER.match(line)):
            continue
        recording = ""
        with error_at(place):
            if line.upper().startswith("SPEAKER "):
                recording, turn = _parse_rttm(line)
                turns = [turn]
            elif named:
                turns = [_parse_turn(line)]
            elif _AUDACITY_LABEL.fullmatch(raw):  # Its label is free text, numbers and all.
                turns = [parse_span(line)]
            else:
                spans, label = parse_spans(line)
                turns = [Turn(start, end, label) for start, end in spans]
                recording = _audio_name(label.split(","))
        yield from ((place, recording, turn) for turn in turns)


def _audio_name(cells: Iterable[str]) -> str:
    """A cell that names an audio file says which recording a row is of, whatever its column."""
    return next((cell for cell in cells if Path(cell).suffix.lower() in AUDIO_SUFFIXES), "")


def _parse_turn(line: str) -> Turn:
    """Read `0:00-0:03 Ann`, or `0:00-0:03 Ann: what she says`."""
    turn = parse_span(line)
    if re.match(r"\W*\d+(:\d|[\d.,]*(\W{0,3}-\W?| )\d)", turn.speaker):
        raise AnonkitError("has more than two times; write a start, an end and a name")
    return replace(turn, speaker=re.split("[:\uff1a]", turn.speaker)[0].strip())


def _parse_rttm(line: str) -> tuple[str, Turn]:
    if not (match := _RTTM_TURN.fullmatch(line)):
        raise AnonkitError("expected 'SPEAKER recording 1 start duration <NA> <NA> name <NA> <NA>'")
    start = parse_time(match["start"])
    end = round(start + parse_time(match["length"]), 9)
    recording, label = ("" if s == "<NA>" else s for s in match.group("recording", "label"))
    return recording, Turn(start, max(start, end), label)
