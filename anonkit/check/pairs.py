"""Which output belongs to which original."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from anonkit.corpus import Utterance, read_corpus
from anonkit.corpus.folder import AUDIO_SUFFIXES, read_folder
from anonkit.corpus.kaldi import is_kaldi
from anonkit.errors import AnonkitError


@dataclass(frozen=True)
class Pair:
    """A side is None if its file is missing. The name does not tell where the folders are."""

    name: str
    original: Path | None
    output: Path | None


def find_pairs(original: Path, output: Path) -> list[Pair]:
    """Match files by name, whatever their suffixes. No file of either folder is left out."""
    for path in (original, output):
        if not path.exists():
            raise AnonkitError(f"{path}: no such file or folder")
    if not output.is_dir():
        if original.is_dir():
            raise AnonkitError(f"{original} is a folder, so {output} must be one too")
        return [Pair(output.name, original, output)]
    if original.is_dir():
        originals = {_key(u.id): u.path for u in read_corpus(original).utterances}
    else:
        originals = {_key(original.stem): original}

    matched: dict[str | None, list[Path]] = defaultdict(list)
    for utterance in _everything_in(output):
        path = utterance.path
        names = [utterance.id, _below(output, path.with_suffix(""))]
        if is_kaldi(original):
            names.append(path.stem)
        matched[next((key for key in map(_key, names) if key in originals), None)].append(path)

    pairs = []
    for key, path in originals.items():
        made = [Pair(_below(output, each), path, each) for each in matched[key]]
        pairs += made or [Pair(_below(original, path), path, None)]
    if original.is_dir():
        pairs += [Pair(_below(output, path), None, path) for path in matched[None]]
    return pairs


def _everything_in(folder: Path) -> list[Utterance]:
    """A Kaldi directory may hold audio that it does not list, and that is released all the same."""
    found = list(read_corpus(folder).utterances)
    if is_kaldi(folder):
        listed = {utterance.path.resolve() for utterance in found}
        if any(path.suffix.lower() in AUDIO_SUFFIXES for path in folder.rglob("[!.]*")):
            found += [u for u in read_folder(folder).utterances if u.path.resolve() not in listed]
    return found


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _below(folder: Path, path: Path) -> str:
    return path.relative_to(folder).as_posix() if folder in path.parents else path.name
