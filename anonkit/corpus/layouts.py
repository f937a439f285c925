"""Recognizing the layout of a benchmark's data."""

from dataclasses import replace
from pathlib import Path

from anonkit.corpus.acted import read_crema, read_iemocap, read_ravdess
from anonkit.corpus.folder import read_folder
from anonkit.corpus.kaldi import is_kaldi
from anonkit.corpus.librispeech import read_librispeech
from anonkit.corpus.manifest import read_manifest
from anonkit.corpus.split import Split, safe_id
from anonkit.corpus.voiceprivacy import read_single, read_voiceprivacy
from anonkit.errors import AnonkitError


def read_splits(path: Path) -> list[Split]:
    """Read a manifest, Kaldi directories, a known corpus, or a folder of speakers' folders."""
    if not path.exists():
        raise AnonkitError(f"{path}: no such file or folder")
    if not path.is_dir():
        return [read_manifest(path)]
    if is_kaldi(path):
        return [read_single(path)]
    if splits := read_voiceprivacy(path):
        return splits
    if (path / "manifest.csv").exists():
        return [replace(read_manifest(path / "manifest.csv"), name=path.resolve().name)]
    if kaldi := next(filter(is_kaldi, sorted(path.iterdir())), None):
        raise AnonkitError(
            f"{path}: holds Kaldi directories but none named *_enrolls; give one, such as {kaldi}"
        )
    utterances = read_folder(path).utterances
    for read in (read_librispeech, read_crema, read_ravdess, read_iemocap):
        if splits := read(path, [utterance.path for utterance in utterances]):
            return splits
    for utterance in utterances:
        if utterance.speaker is None:
            raise AnonkitError(
                f"{utterance.path}: its speaker is unknown; use a subfolder for each speaker, "
                "or a CSV manifest"
            )
    return [Split(path.resolve().name, pool=[replace(u, id=safe_id(u.id)) for u in utterances])]
