"""The `Study` that evaluators are given."""

from collections.abc import Callable, Sequence
from pathlib import Path

from anonkit.bench.context import BenchContext
from anonkit.bench.protocol import Protocol
from anonkit.bench.statistics import speaker_counts
from anonkit.bench.systems import System
from anonkit.evaluation import Array, Clip, Dataset, Judge, VoicePer
from anonkit.interfaces import Samples


class CachedStudy:
    def __init__(
        self, system: System, data: Dataset, protocol: Protocol, workshop: BenchContext
    ) -> None:
        self.data = data
        self.is_original = system.info.kind == "original"
        self.seed = protocol.seed
        self._system, self._resamples, self._workshop = system, protocol.resamples, workshop

    def anonymized(self, clips: Sequence[Clip], voice_per: VoicePer = "utterance") -> list[Clip]:
        return self._system.anonymized(clips, voice_per)

    def time(self, clips: Sequence[Clip]) -> Array:
        return self._system.time(clips)

    def measure(
        self, judge: Judge, function: Callable[[Samples], Array], clips: Sequence[Clip]
    ) -> list[Array]:
        def cached(clip: Clip) -> Array:
            identity = judge.name, judge.version, clip.digest
            return self._workshop.cache.array(identity, lambda: function(clip.read()))

        return self._workshop.map(f"Measuring with {judge.name}", cached, clips)

    def resample(self, clips: Sequence[Clip]) -> dict[str, Array]:
        return speaker_counts(clips, self._resamples, self.seed)

    def workspace(self, *identity: object) -> Path:
        folder = self._workshop.cache.path("workspaces", identity)
        folder.mkdir(parents=True, exist_ok=True)
        return folder
