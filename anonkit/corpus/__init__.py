"""Sets of recordings. Layouts on disk exist only at this edge."""

from pathlib import Path

from anonkit.corpus.folder import read_folder
from anonkit.corpus.kaldi import is_kaldi, read_kaldi
from anonkit.corpus.model import Corpus, Utterance
from anonkit.errors import AnonkitError

__all__ = ["Corpus", "Utterance", "read_corpus"]


def read_corpus(path: str | Path) -> Corpus:
    """Read a Kaldi data directory, or a folder whose first-level subfolders are speakers."""
    path = Path(path)
    if not path.is_dir():
        raise AnonkitError(f"{path}: {'not a folder' if path.exists() else 'no such folder'}")
    return read_kaldi(path) if is_kaldi(path) else read_folder(path)
