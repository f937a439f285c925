"""Which output belongs to which original."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from anonkit.corpus import read_corpus
from anonkit.corpus.folder import read_folder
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

    outputs = {u.path: u.id for u in read_folder(output).utterances}
    if is_kaldi(output):
        outputs |= {u.path: u.id for u in read_corpus(output).utterances}
    matched: dict[str | None, list[Path]] = defaultdict(list)
    for path, name in outputs.items():
        names = [name, _below(output, path.with_suffix("")), *[path.stem] * is_kaldi(original)]
        matched[next((key for key in map(_key, names) if key in originals), None)].append(path)

    pairs = []
    for key, path in originals.items():
        made = [Pair(_below(output, each), path, each) for each in matched[key]]
        pairs += made or [Pair(_below(original, path), path, None)]
    if original.is_dir():
        pairs += [Pair(_below(output, path), None, path) for path in matched[None]]
    return pairs


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _below(folder: Path, path: Path) -> str:
    return path.relative_to(folder).as_posix() if folder in path.parents else path.name
