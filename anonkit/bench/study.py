"""The `Study` that evaluators receive."""

from collections.abc import Callable, Sequence
from pathlib import Path

from anonkit.bench.context import BenchContext
from anonkit.bench.protocol import Protocol
from anonkit.bench.statistics import speaker_counts
from anonkit.bench.systems import System
from anonkit.evaluation import Array, Clip, Dataset, Judge, VoicePer
from anonkit.interfaces import Samples


class CachedStudy:
    """`code` is a digest of the evaluator's code, which becomes part of every cache key."""

    def __init__(
        self,
        system: System,
        data: Dataset,
        protocol: Protocol,
        context: BenchContext,
        code: str = "",
    ) -> None:
        self._code = code
        self.data = data
        self.is_original = system.info.kind == "original"
        self.seed = protocol.seed
        self._system, self._resamples, self._context = system, protocol.resamples, context

    def anonymized(self, clips: Sequence[Clip], voice_per: VoicePer = "utterance") -> list[Clip]:
        return self._system.anonymized(clips, voice_per)

    def time(self, clips: Sequence[Clip]) -> Array:
        return self._system.time(clips)

    def measure(
        self, judge: Judge, function: Callable[[Samples], Array], clips: Sequence[Clip]
    ) -> list[Array]:
        def cached(clip: Clip) -> Array:
            key = self._code, judge.name, judge.version, clip.digest
            return self._context.cache.array(key, lambda: function(clip.read()))

        return self._context.map(f"Measuring with {judge.name}", cached, clips)

    def resample(self, clips: Sequence[Clip]) -> dict[str, Array]:
        return speaker_counts(clips, self._resamples, self.seed)

    def workspace(self, *identity: object) -> Path:
        folder = self._context.cache.path("workspaces", (self._code, identity))
        folder.mkdir(parents=True, exist_ok=True)
        return folder
