"""What a speaker embedder's cosines mean, measured on the demo corpus's voices."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import soxr

from anonkit.audio import read_audio
from anonkit.defaults import DEMO
from anonkit.evaluation import RATE, Array, unit
from anonkit.interfaces import SpeakerEmbedder
from anonkit.utils.parallel import default_workers

_CLIP_SECONDS = 1.5


@dataclass(frozen=True)
class SimilarityCalibration:
    """Puts the cosines of any speaker embedder on one scale."""

    stranger: Array
    """A unit embedding's dot product with this is its mean cosine with other speakers."""
    gap: float
    """How much higher the cosine of two clips is if they have the same speaker."""

    @classmethod
    def measure(
        cls, embedder: SpeakerEmbedder[Any], workers: int | None = None, rate: int = RATE
    ) -> Self:
        """Give a lower `rate` for telephone speech, in which all voices are more alike."""
        # Sorted, so the first two clips of each voice are neighbours.
        paths = sorted((DEMO / "audio").glob("*-t*[01].opus"))
        clips = [read_audio(path, rate)[: round(_CLIP_SECONDS * rate)] for path in paths]
        if rate != RATE:
            clips = [soxr.resample(clip, rate, RATE) for clip in clips]
        with ThreadPoolExecutor(workers or default_workers()) as pool:
            embeddings = unit(np.stack(list(pool.map(embedder.embed, clips))))
        cosines = embeddings[::2] @ embeddings[1::2].T
        same = np.eye(len(cosines), dtype=bool)
        return cls(embeddings.mean(0), float(cosines[same].mean() - cosines[~same].mean()))
