"""Finding out which turns, and which spans to mute, belong to which recording."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from anonkit.annotations.model import Span, Turn, unify_speakers
from anonkit.annotations.names import rttm_name
from anonkit.annotations.spans import parse_spans
from anonkit.annotations.turns import SUFFIXES, read_labels, read_turns
from anonkit.corpus.folder import AUDIO_SUFFIXES, list_files
from anonkit.errors import AnonkitError

Turns: TypeAlias = str | Path | Iterable[Turn]
"""A file, a folder with a file for each recording, or the turns of one recording."""
Mute: TypeAlias = str | Path | Iterable[str | Path | Span | Turn]
"""Files and folders as for turns, and spans in seconds or as text, which hold for every input."""

Names: TypeAlias = Sequence[tuple[Path, str]]
"""Each recording, with its id: its path below the input folder, less the suffix."""

UNNAMED: Names = ((Path("samples"), "samples"),)
"""An array. It has no name to compare, so a file that lists any one recording fits it."""

_SIDECARS = ("desktop.ini", "thumbs.db", ".pfsx")
"""Files that Windows and ELAN leave in a folder."""


class _Index:
    """Finds a recording by its id or, failing that, by any tail of its path."""

    def __init__(self, recordings: Names) -> None:
        self._ids: dict[str, set[int]] = defaultdict(set)
        self._paths: dict[str, set[int]] = defaultdict(set)
        for number, (file, id_) in enumerate(recordings):
            for name in (id_, id_ + file.suffix):
                self._ids[_key(name)].add(number)
            parts = _key(file.absolute().as_posix()).split("/")
            for tail in ("/".join(parts[at:]) for at in range(len(parts))):
                self._paths[tail].add(number)
                self._paths[tail.removesuffix(_key(file.suffix))].add(number)

    def find(self, name: str) -> int | None:
        """Return the position of the only recording that `name` fits."""
        numbers = self._ids.get(_key(name)) or self._paths.get(_key(name), set())
        return min(numbers) if len(numbers) == 1 else None


def find_turns(source: Turns | None, recordings: Names) -> list[list[Turn]]:
    """Return the turns of each recording. None may go without."""
    if isinstance(source, str | Path):
        return unify_speakers(_match_turns(Path(source), recordings))
    if source is not None and len(recordings) > 1:
        raise AnonkitError("a list of turns goes with one recording; give a folder of files")
    turns = list(source or ())
    if not all(isinstance(turn, Turn) for turn in turns):
        raise AnonkitError("turns takes a path, or a list of anonkit.Turn")
    return [turns] * len(recordings)


def find_mute(source: Mute, recordings: Names) -> list[list[Span]]:
    """Return the spans to mute in each recording. Whatever fits no recording is refused."""
    found: list[list[Span]] = [[] for _ in recordings]
    for item in [source] if isinstance(source, str | Path) else source:
        if isinstance(item, Path) or (isinstance(item, str) and os.path.lexists(item)):
            for number, turns in _match_spans(Path(item), recordings):
                found[number] += [(turn.start, turn.end) for turn in turns]
        else:
            literal = _literal_spans(item)
            for spans in found:
                spans += literal
    return found


def _literal_spans(item: str | Span | Turn) -> list[Span]:
    if isinstance(item, str):
        try:
            spans, label = parse_spans(item)
        except AnonkitError as error:
            raise AnonkitError(f"{item}: no such file, and not a span to mute: {error}") from None
        if label:
            raise AnonkitError(f"{item}: no such file, and not one span; give each on its own")
        return spans
    try:
        start, end = (item.start, item.end) if isinstance(item, Turn) else map(float, item)
    except (TypeError, ValueError):
        raise AnonkitError(f"mute takes a list of (start, end) pairs; {item} is none") from None
    return [(start, end)]


def _match_turns(path: Path, recordings: Names) -> list[list[Turn]]:
    """Turns of other recordings are left alone: a wrong turn lets no original voice out."""
    index = _Index(recordings)
    found: dict[int, list[Turn]] = {}
    unmatched = []
    if path.is_dir():
        files: dict[int, Path] = {}
        for name, file in _named_files(path):
            if file.suffix.lower() not in SUFFIXES:
                continue
            if (number := index.find(name)) is None:
                unmatched.append(name)
            elif files.setdefault(number, file) != file:
                raise AnonkitError(
                    f"{files[number]} and {file} are of the same recording; keep one"
                )
        found = {number: read_turns(file) for number, file in files.items()}
    else:
        listed = _read_file(path, recordings, "turns")
        if len(recordings) == len(listed) == 1:
            return list(listed.values())
        for name, turns in listed.items():
            if (number := index.find(name) if name else 0) is None:
                unmatched.append(name)
            else:
                found.setdefault(number, []).extend(turns)
    for number, (file, _) in enumerate(recordings):
        if number not in found:
            hint = f", and those for '{unmatched[0]}' fit no single input" if unmatched else ""
            raise AnonkitError(f"{path}: has no turns for {file}{hint}")
    return [found[number] for number in range(len(recordings))]


def _match_spans(path: Path, recordings: Names) -> Iterator[tuple[int, list[Turn]]]:
    """Yield the spans in a file or a folder, with the position of the recording they are of."""
    index = _Index(recordings)

    def require(name: str, file: Path) -> int:
        if (number := index.find(name)) is None:
            raise AnonkitError(
                f"{file}: the spans for '{name}' fit no single input; correct or remove them"
            )
        return number

    if not path.is_dir():
        listed = _read_file(path, recordings, "spans")
        unnamed = tuple(recordings) == UNNAMED and len(listed) == 1
        for name, turns in listed.items():
            yield require(name, path) if name and not unnamed else 0, turns
        return
    if not (files := _named_files(path)):
        raise AnonkitError(f"{path}: holds no files of spans")
    for file_name, file in files:
        for name, turns in read_labels(file, named=False).items():
            number = require(name or file_name, file)
            if index.find(file_name) not in (None, number):
                raise AnonkitError(f"{file}: is named for one input, but lists spans of '{name}'")
            yield number, turns


def _read_file(path: Path, recordings: Names, what: str) -> dict[str, list[Turn]]:
    if not (listed := read_labels(path, named=what == "turns")):
        raise AnonkitError(f"{path}: lists no {what}")
    if "" in listed and max(len(recordings), len(listed)) > 1:
        raise AnonkitError(
            f"{path}: does not say which recording its {what} are of; "
            "give a folder with a file for each, named like it"
        )
    return listed


def _named_files(folder: Path) -> list[tuple[str, Path]]:
    """Return each file with the recording that its name gives. The audio may lie among them."""
    return [
        (path.relative_to(folder).with_suffix("").as_posix(), path)
        for path in list_files(folder)
        if not path.name.startswith(".")
        and not path.name.lower().endswith(_SIDECARS)
        and path.suffix.lower() not in AUDIO_SUFFIXES
    ]


def _key(name: str) -> str:
    return rttm_name(name).casefold().replace("\\", "/").removeprefix("./")
