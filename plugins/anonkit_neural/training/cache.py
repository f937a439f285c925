"""Arrays on disk, filled clip by clip so that an interrupted extraction goes on where it was."""

import hashlib
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

import anonkit
from anonkit import AnonkitError
from anonkit_neural.training.distributed import distributed

_INDEX = "index"
"""The array that is written last."""


class ClipArrays(NamedTuple):
    by_step: dict[str, Tensor]
    """(clips, steps, ...). Floats are stored in half precision."""
    by_clip: dict[str, Tensor]
    """(clips, ...)."""


def save_array(path: Path, array: NDArray[np.generic]) -> None:
    with anonkit.atomic_path(path) as temporary, temporary.open("wb") as file:
        np.save(file, array)


def load_array(path: Path) -> Tensor:
    return torch.from_numpy(np.load(path, mmap_mode="c"))


def cached(
    folder: Path, identity: str, fill: Callable[[Path], NDArray[np.int64]]
) -> tuple[Tensor, dict[str, Tensor]]:
    """An index and the arrays. If need be, rank 0 gets both from `fill`."""
    cache = folder / "features" / hashlib.sha256(identity.encode()).hexdigest()[:16]
    index = cache / f"{_INDEX}.npy"

    def complete() -> None:
        if not index.exists():
            cache.mkdir(parents=True, exist_ok=True)
            with torch.random.fork_rng():
                save_array(index, fill(cache))

    distributed.on_rank_zero(complete)
    if not index.exists():
        raise AnonkitError(f"{folder}: every process needs this same folder, data and recipe")
    arrays = {path.stem: load_array(path) for path in cache.glob("[!.]*.npy")}
    return arrays.pop(_INDEX), arrays


class FeatureWriter:
    """Stores the analyses of clips with the given numbers of steps."""

    def __init__(self, cache: Path, lengths: Sequence[int]) -> None:
        self.cache = cache
        self.lengths = lengths
        self.starts = [0, *itertools.accumulate(lengths)]
        self.files: dict[str, NDArray[np.generic]] = {}
        marks = cache / "done"
        begun = marks.exists() and marks.stat().st_size == len(lengths)
        self.done = np.memmap(marks, bool, "r+" if begun else "w+", shape=len(lengths))

    def has(self, clips: list[int]) -> bool:
        return bool(self.done[clips].all())

    def put(self, clips: list[int], analysis: ClipArrays) -> None:
        for name, values in analysis.by_step.items():
            values = values.half() if values.is_floating_point() else values
            for i, rows in zip(clips, values.cpu(), strict=True):
                target = self._file(name, self.starts[-1], rows)
                target[self.starts[i] : self.starts[i + 1]] = rows[: self.lengths[i]].numpy()
        for name, values in analysis.by_clip.items():
            self._file(name, len(self.lengths), values.cpu())[clips] = values.cpu().numpy()
        self.done[clips] = True

    def _file(self, name: str, rows: int, like: Tensor) -> NDArray[np.generic]:
        if name not in self.files:
            path, mode = self.cache / f"{name}.npy", "r+" if self.done.any() else "w+"
            layout = like[:0].numpy().dtype, (rows, *like.shape[1:])
            self.files[name] = np.lib.format.open_memmap(path, mode, *layout)
        return self.files[name]
