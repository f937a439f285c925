"""Finding out which turns, and which spans to mute, belong to which recording."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

from anonkit.annotations.model import Span
from anonkit.annotations.turns import Turn, parse_span, read_labels, read_turns, rttm_name
from anonkit.errors import AnonkitError

Turns: TypeAlias = str | Path | Iterable[Turn]
"""A file, a folder with a file for each recording, or the turns of one recording."""
Mute: TypeAlias = str | Path | Iterable[str | Path | Span | Turn]
"""Files and folders as for turns, and spans in seconds or as text, which hold for every input."""

Names: TypeAlias = Sequence[tuple[Path, str]]
"""Each recording, with its id: its path below the input folder, less the suffix."""

_SUFFIXES = (".csv", ".lab", ".rttm", ".tsv", ".txt")


def find_turns(given: Turns | None, recordings: Names) -> list[list[Turn]]:
    """Return the turns of each recording. None may go without."""
    if isinstance(given, str | Path):
        return _match(Path(given), recordings, "turns")
    if given is not None and len(recordings) > 1:
        raise AnonkitError("a list of turns goes with one recording; give a folder of files")
    turns = list(given or ())
    if not all(isinstance(turn, Turn) for turn in turns):
        raise AnonkitError("turns takes a path, or a list of anonkit.Turn")
    return [turns] * len(recordings)


def find_mute(given: Mute, recordings: Names) -> list[list[Span]]:
    """Return the spans to mute in each recording."""
    found: list[list[Span]] = [[] for _ in recordings]
    for item in [given] if isinstance(given, str | Path) else given:
        for spans, more in zip(found, _spans(item, recordings), strict=True):
            spans += more
    return found


def _spans(item: str | Path | Span | Turn, recordings: Names) -> list[list[Span]]:
    if isinstance(item, str) and not os.path.lexists(item):
        try:
            span = parse_span(item)
        except AnonkitError as error:
            raise AnonkitError(f"{item}: no such file, and not a span to mute: {error}") from None
        if span.speaker:
            raise AnonkitError(f"{item}: no such file, and not one span; give each on its own")
        item = span
    if isinstance(item, str | Path):
        matched = _match(Path(item), recordings, "spans")
        return [[(label.start, label.end) for label in labels] for labels in matched]
    try:
        start, end = (item.start, item.end) if isinstance(item, Turn) else map(float, item)
    except (TypeError, ValueError):
        raise AnonkitError(f"mute takes a list of (start, end) pairs; {item} is none") from None
    return [[(start, end)]] * len(recordings)


def _match(path: Path, recordings: Names, what: str) -> list[list[Turn]]:
    named = what == "turns"
    if path.is_dir():
        files = _index(path)
        keys = _keys(path, files, recordings, what)
        return [[] if key is None else _read_only(files[key], named) for key in keys]
    by_recording = read_labels(path, named)
    if not by_recording:
        raise AnonkitError(f"{path}: lists no {what}")
    if len(recordings) == len(by_recording) == 1:
        return list(by_recording.values())
    if "" in by_recording:
        raise AnonkitError(
            f"{path}: does not say which recording its {what} are of; "
            "give a folder with a file for each, named like it"
        )
    listed: dict[str | None, list[Turn]] = defaultdict(list)
    for name, turns in by_recording.items():
        listed[_key(name)] += turns
    return [listed[key] for key in _keys(path, map(_key, by_recording), recordings, what)]


def _keys(path: Path, names: Iterable[str], recordings: Names, what: str) -> list[str | None]:
    """Return the name under which each recording is listed: its id, or else its file's name."""
    listed = set(names)
    spellings = [
        [_key(name) for name in (id_, id_ + file.suffix, file.stem, file.name)]
        for file, id_ in recordings
    ]
    uses = Counter(name for own in spellings for name in set(own))
    keys = [next((n for n in own if n in listed and uses[n] == 1), None) for own in spellings]
    lacking = [file for (file, _), key in zip(recordings, keys, strict=True) if key is None]
    strays = sorted(listed.difference(keys))
    # Most recordings may have nothing to mute. But beside a list that fits none, a name is wrong.
    if lacking and (what == "turns" or strays or not listed):
        stray = f", and those for '{strays[0]}' fit no single input" if strays else ""
        raise AnonkitError(f"{path}: has no {what} for {lacking[0]}{stray}")
    return keys


def _index(folder: Path) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.suffix.lower() in _SUFFIXES and not any(p.startswith(".") for p in name.parts):
            files[_key(name.with_suffix("").as_posix())].append(path)
    return files


def _read_only(paths: Sequence[Path], named: bool) -> list[Turn]:
    if len(paths) > 1:
        raise AnonkitError(f"{paths[0]} and {paths[1]} are of the same recording; keep one")
    return read_turns(paths[0], named)


def _key(name: str) -> str:
    return rttm_name(name).casefold()
