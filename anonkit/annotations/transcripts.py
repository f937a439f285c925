"""Subtitles, TextGrid, ELAN and Whisper's JSON, as turns or as spans to mute.

With `named`, each reader returns who speaks when. Without, it returns every annotated span.
"""

import html
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from anonkit.annotations.model import Turn
from anonkit.annotations.names import normalize
from anonkit.annotations.spans import TIME, make_turn
from anonkit.errors import AnonkitError, describe
from anonkit.utils.files import read_text

_CUE_TIMES = re.compile(rf"({TIME}) ?--> ?({TIME})(?: [\w-]+:\S+)*")
_LIKE_CUE_TIMES = re.compile(r".*-->|\d+:\d\d\S* ?(?:\W+|to) ?\d+:\d\d")
_VOICE_TAG = re.compile(r"<v(?:\.\S+)? ([^<>]+)>")
_NAME_PREFIX = re.compile(r"\W*?(?:\[([^]]+)\](?=:| \S)|(\w[^\s:,]*(?: [^\s:,]+){0,3}) ?:(?!\d))")

_TIER_OF_NAMES = re.compile(r"(speaker|spk|turn)s?([ _-]?(id|label|name|turn)s?)?|diari[sz]ation")
_TIER_OF_WORDS = re.compile(r"(?:^| - )(?:words?|phones?)$", re.IGNORECASE)
_MAX_NAMES = 20


@contextmanager
def error_at(place: object) -> Iterator[None]:
    """Put a file or a line before the message of an error."""
    try:
        yield
    except AnonkitError as error:
        raise AnonkitError(f"{place}: {error}") from None


def read_subtitles(path: Path, named: bool) -> list[Turn]:
    """Read SRT or WebVTT. Subtitle libraries skip a mistyped cue, which would leave it audible."""
    cues: list[Turn] = []
    ignoring = in_cue = False
    lines = [*map(normalize, read_text(path).split("\n")), ""]
    for number, line in enumerate(lines, 1):
        with error_at(f"{path}, line {number}"):
            if not line:
                ignoring = in_cue = False
            elif match := _CUE_TIMES.fullmatch(line):
                # Recognizers write a cue of no length now and then.
                empty = named and match[1] == match[2]
                cues += [] if empty else [make_turn(match[1], match[2])]
                in_cue, ignoring = not empty, empty
            elif _LIKE_CUE_TIMES.match(line):
                raise AnonkitError("expected times as in '00:01:02.500 --> 00:01:04.000'")
            elif in_cue:
                cues[-1] = replace(cues[-1], speaker=f"{cues[-1].speaker} {line}".strip())
            elif ignoring or re.match(r"(WEBVTT|NOTE|STYLE|REGION)\b", line):
                ignoring = True
            elif "-->" not in lines[number] and not _LIKE_CUE_TIMES.match(lines[number]):
                raise AnonkitError("this text has no times before it")
    return list(_cue_speakers(cues)) if named else cues


def _cue_speakers(cues: Sequence[Turn]) -> Iterator[Turn]:
    """Take `<v Ann>` if the file uses it, else `Ann:` or `[Ann]`. Other cues continue a turn."""
    tagged = any(_VOICE_TAG.search(cue.speaker) for cue in cues)
    speaker = ""
    for cue in cues:
        text = cue.speaker if tagged else re.sub(r"<[^<>]*>", "", cue.speaker)
        if match := _VOICE_TAG.search(text) if tagged else _NAME_PREFIX.match(text):
            speaker = normalize(html.unescape(match[match.lastindex or 1]))
        yield replace(cue, speaker=speaker)


class _Segment(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    start: float
    end: float
    speaker: str | None = None


class _Transcript(BaseModel):
    segments: list[_Segment]


def read_whisper(path: Path, named: bool) -> list[Turn]:
    """Read the segments that Whisper and WhisperX write, or a bare list of them."""
    text = read_text(path)
    try:
        if text.lstrip().startswith("["):
            segments = TypeAdapter(list[_Segment]).validate_json(text)
        else:
            segments = _Transcript.model_validate_json(text).segments
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"].lower()])
        raise AnonkitError(f"{path}: not Whisper's JSON: {cause}") from None
    with error_at(path):
        return [Turn(s.start, s.end, normalize(s.speaker or "")) for s in segments]


def read_textgrid(path: Path, named: bool) -> list[Turn]:
    from praatio import textgrid

    with _parsing(path, "a TextGrid"):
        tiers = []
        for tier in textgrid.openTextgrid(str(path), True, "silence", "rename").tiers:
            if not isinstance(tier, textgrid.IntervalTier):
                if tier.entries and not named:
                    raise AnonkitError(f"the tier '{tier.name}' has points, which cannot be muted")
                continue
            # The library stops at a line that it cannot read, without an error.
            if not named and tier.entries and tier.entries[-1].end < tier.maxTimestamp - 0.001:
                raise AnonkitError(f"the tier '{tier.name}' is incomplete; save it again in Praat")
            tiers.append((tier.name, [Turn(*entry) for entry in tier.entries if entry.label]))
    return _from_tiers(tiers, named)


def read_elan(path: Path, named: bool) -> list[Turn]:
    from pympi.Elan import Eaf

    with _parsing(path, "an ELAN file"):
        document = Eaf(str(path.absolute()), suppress_version_warning=True)
        offsets = {int(media.get("TIME_ORIGIN", 0)) for media in document.media_descriptors}
        if len(offsets) > 1:
            raise AnonkitError("its media have different offsets; unlink all but the recording")
        offset, tiers = sum(offsets), []
        for name, (aligned, _, attributes, _) in document.tiers.items():
            if attributes.get("PARENT_REF"):  # Its annotations lie within its parent's.
                continue
            turns = []
            for first, last, label, _ in aligned.values():
                start, end = document.timeslots[first], document.timeslots[last]
                if start is None or end is None:
                    raise AnonkitError(f"an annotation on the tier '{name}' has no time")
                turns.append(Turn((start + offset) / 1000, (end + offset) / 1000, label))
            tiers.append((attributes.get("PARTICIPANT") or name, turns))
    return _from_tiers(tiers, named)


@contextmanager
def _parsing(path: Path, kind: str) -> Iterator[None]:
    """The libraries raise errors of any class on a malformed file."""
    with error_at(path):
        try:
            yield
        except AnonkitError:
            raise
        except OSError as error:
            raise AnonkitError(error.strerror) from None
        except Exception as error:
            raise AnonkitError(f"damaged, or not {kind} ({describe(error)})") from None


def _from_tiers(tiers: Sequence[tuple[str, list[Turn]]], named: bool) -> list[Turn]:
    """A tier is a speaker, unless one tier's labels are the speakers' names."""
    if not named:
        return [turn for _, turns in tiers for turn in turns]
    tiers = [(name, turns) for name, turns in tiers if turns]
    for name, turns in tiers:
        labels = {turn.speaker for turn in turns}
        short = all(re.fullmatch(r"\S+(?: \S+)?(?<![.,?!])", label) for label in labels)
        only = len(tiers) == 1 and not _TIER_OF_WORDS.search(name) and len(labels) <= _MAX_NAMES
        if _TIER_OF_NAMES.fullmatch(name.lower()) or (only and short):
            return [replace(turn, speaker=normalize(turn.speaker)) for turn in turns]
    return [
        replace(turn, speaker=normalize(_TIER_OF_WORDS.sub("", name)))
        for name, turns in tiers
        for turn in turns
    ]
