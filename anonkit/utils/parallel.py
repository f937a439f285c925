"""Work on threads, in order and with bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MAX_DEFAULT_WORKERS = 16
_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def default_workers() -> int:
    """Return one worker for each core that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _cgroup_cores(), _MAX_DEFAULT_WORKERS)


def _cgroup_cores() -> int:
    """A container sees every core of its host, however little time it gets on them."""
    try:
        quota, period = map(int, _QUOTA.read_text().split())
    except (OSError, ValueError):
        return _MAX_DEFAULT_WORKERS
    return -(-quota // period)


def map_ahead(
    pool: Executor, function: Callable[[T], R], items: Iterable[T], ahead: Callable[[], int]
) -> Iterator[R]:
    """Like `pool.map`, but take an item only while no more than `ahead()` are pending."""
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            while len(pending) > ahead():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
