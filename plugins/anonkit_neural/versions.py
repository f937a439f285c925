"""Naming a set of weights. Importing this does not import torch."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def files_version(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
