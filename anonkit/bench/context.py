"""What the steps of a benchmark share: threads, the cache and progress reporting."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import TypeVar

from threadpoolctl import threadpool_limits

from anonkit.batch.cluster import Cluster
from anonkit.bench.cache import Cache
from anonkit.corpus.download import ProgressBar
from anonkit.utils.parallel import default_workers, map_ahead

T = TypeVar("T")
R = TypeVar("R")


def no_progress(label: str, total: float) -> AbstractContextManager[Callable[[float], None]]:
    return nullcontext(lambda amount: None)


def no_log(message: str) -> None:
    pass


@dataclass(frozen=True)
class BenchContext:
    cache: Cache
    workers: int = field(default_factory=default_workers)
    progress: ProgressBar = no_progress
    log: Callable[[str], None] = no_log
    cluster: Cluster | None = None
    """The Ray cluster that anonymizes, if any."""

    def map(self, label: str, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Map in threads, each limited to one BLAS thread, which is faster than sharing cores."""
        results = []
        with (
            threadpool_limits(1),
            self.progress(label, len(items)) as advance,
            ThreadPoolExecutor(self.workers) as pool,
        ):
            for result in map_ahead(pool, function, items, lambda: 2 * self.workers):
                results.append(result)
                advance(1)
        return results
