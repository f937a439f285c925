"""Which output belongs to which original."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from anonkit.annotations.matching import Mute, find_mute
from anonkit.corpus import Utterance, read_corpus
from anonkit.corpus.folder import corpus_from_files, scan_folder
from anonkit.corpus.kaldi import is_kaldi
from anonkit.errors import AnonkitError


@dataclass(frozen=True)
class Pair:
    """A side is None if its file is missing. The name does not reveal where the folders are.

    `muted`, `track` and `channel` are what the user says was done to the original on purpose.
    """

    name: str
    original: Path | None
    output: Path | None
    muted: Sequence[tuple[float, float]] = ()
    track: int | None = None
    channel: int | None = None


def find_pairs(
    original: Path,
    output: Path,
    mute: Mute = (),
    track: int | None = None,
    channel: int | None = None,
) -> list[Pair]:
    """Match files by name, whatever their suffixes. No audio in either folder is left out."""
    for path in (original, output):
        if not path.exists():
            raise AnonkitError(f"{path}: no such file or folder")
    if original.is_dir() and not output.is_dir():
        raise AnonkitError(f"{original} is a folder, so {output} must be one too")
    sources: Sequence[Utterance] = [Utterance(original.stem, original)]
    if original.is_dir():
        sources = read_corpus(original).utterances

    ids = {_key(source.id) for source in sources}
    matched: dict[str | None, list[Path]] = defaultdict(list)
    for utterance in _audio_in(output) if output.is_dir() else [replace(sources[0], path=output)]:
        path = utterance.path
        names = [utterance.id, _relative(output, path.with_suffix(""))]
        if is_kaldi(original):
            names.append(path.stem)
        matched[next((key for key in map(_key, names) if key in ids), None)].append(path)

    pairs = []
    spans = find_mute(mute, [(source.path, source.id) for source in sources])
    for source, muted in zip(sources, spans, strict=True):
        pairs += [
            Pair(_relative(output, path), source.path, path, muted, track, channel)
            for path in matched[_key(source.id)]
        ] or [Pair(_relative(original, source.path), source.path, None)]
    if original.is_dir():
        pairs += [Pair(_relative(output, path), None, path) for path in matched[None]]
    return pairs


def _audio_in(folder: Path) -> list[Utterance]:
    """A Kaldi directory may hold audio that it does not list, and that is released all the same."""
    found = list(read_corpus(folder).utterances)
    if is_kaldi(folder):
        listed = {utterance.path.resolve() for utterance in found}
        if unlisted := [path for path in scan_folder(folder)[0] if path.resolve() not in listed]:
            found += corpus_from_files(folder, unlisted).utterances
    return found


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _relative(folder: Path, path: Path) -> str:
    return path.relative_to(folder).as_posix() if folder in path.parents else path.name
