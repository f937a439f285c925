"""The built-in diarizer."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pydantic import Field

import anonkit
from anonkit.utils.parallel import default_workers, map_ahead


class ClusteringOptions(anonkit.Options):
    speaker_model: str | None = Field(None, description="The name of the speaker embedder.")
    vad: str | None = Field(None, description="The name of the voice activity detector.")
    workers: int | None = Field(None, ge=1, description="Threads. Default: one for each core.")


class ClusteringDiarizer(anonkit.Diarizer[ClusteringOptions]):
    """Clusters the speaker embeddings of 1.5 s windows. It names one speaker at a time."""

    name = "clustering"
    options_class = ClusteringOptions

    def __init__(self, options: ClusteringOptions, device: str = "cpu") -> None:
        super().__init__(options, device)
        self._vad = anonkit.load_model("vad", options.vad, device)
        self._embedder = anonkit.load_model("embedder", options.speaker_model, device)
        self._calibration = anonkit.SimilarityCalibration.measure(self._embedder, options.workers)
        self.label = f"clustering, with {self._vad.label} and {self._embedder.label}"
        self.version = f"1, {self._vad.version}, {self._embedder.version}"
        self.warnings += [*self._vad.warnings, *self._embedder.warnings]

    def diarize(
        self, blocks: Iterable[anonkit.Samples], speakers: int | None = None
    ) -> list[anonkit.Turn]:
        from anonkit_models.diarization.clustering import cluster_windows, embed_windows

        embed = partial(embed_windows, self._vad, self._embedder)
        with ThreadPoolExecutor(self.options.workers or default_workers()) as pool:
            pieces = map_ahead(pool, embed, anonkit.split_at_pauses(blocks, 30), default_workers)
            windows = [window for piece in pieces for window in piece]
        return cluster_windows(windows, self._calibration, speakers)
