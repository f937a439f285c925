"""What a speaker model's cosines mean, measured on the bundled voices whenever it is loaded."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from anonkit.audio import read_audio
from anonkit.bench.datasets import DEMO
from anonkit.evaluation import RATE, Array, unit
from anonkit.interfaces import Listener

_SECONDS = 1.5


@dataclass(frozen=True)
class Scale:
    stranger: Array
    """A unit vector's product with this is its mean cosine with other people's voices."""
    gap: float
    """How much higher the cosine of two clips is if they have the same speaker."""

    @classmethod
    def measure(cls, listener: Listener[Any], pool: Executor) -> Self:
        # Sorted, so the first two clips of each voice are neighbours.
        paths = sorted((DEMO / "audio").glob("*-t*[01].opus"))
        clips = (read_audio(path, RATE)[: round(_SECONDS * RATE)] for path in paths)
        vectors = unit(np.stack(list(pool.map(listener.voice, clips))))
        cosines = vectors[::2] @ vectors[1::2].T
        same = np.eye(len(cosines), dtype=bool)
        return cls(vectors.mean(0), float(cosines[same].mean() - cosines[~same].mean()))
