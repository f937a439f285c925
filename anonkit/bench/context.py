"""Where the benchmark's work on files happens: threads, a cache and a progress display."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import TypeVar

from threadpoolctl import threadpool_limits

from anonkit.batch.cluster import Cluster
from anonkit.bench.cache import Cache
from anonkit.corpus.download import ProgressBar
from anonkit.utils.parallel import default_workers, map_ahead

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class BenchContext:
    cache: Cache
    workers: int = field(default_factory=default_workers)
    progress: ProgressBar = lambda label, total: nullcontext(lambda amount: None)
    announce: Callable[[str], None] = lambda message: None
    cluster: Cluster | None = None
    """Where methods anonymize, if not here."""

    def map(self, label: str, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Each worker gets one core, which is faster than each spreading over all."""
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
