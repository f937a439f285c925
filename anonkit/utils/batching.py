"""Dynamic batching: collecting the calls of several threads into one."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Lock
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class DynamicBatcher(Generic[T, R]):
    """Calls `run` on one batch at a time, once no item has come for `max_wait` seconds.

    `run` returns a result or an exception for each item. If it raises, the whole batch fails.
    """

    def __init__(self, run: Callable[[list[T]], Sequence[R | Exception]], max_wait: float) -> None:
        self._run, self._max_wait = run, max_wait
        self._waiting: deque[tuple[T, Future[R]]] = deque()
        self._lock = Lock()

    def __call__(self, item: T) -> R:
        result: Future[R] = Future()
        self._waiting.append((item, result))
        # A thread whose item is done must not queue for the lock, or it would miss the next batch.
        while not result.done():
            if self._lock.acquire(timeout=self._max_wait / 5):
                try:
                    if not result.done():
                        self._run_batch()
                finally:
                    self._lock.release()
        return result.result()

    def _run_batch(self) -> None:
        count = 0
        while count < (count := len(self._waiting)):
            time.sleep(self._max_wait)
        batch = [self._waiting.popleft() for _ in range(count)]
        try:
            outcomes = self._run([item for item, _ in batch])
        except Exception as error:
            outcomes = [error] * count
        for (_, result), outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, Exception):
                result.set_exception(outcome)
            else:
                result.set_result(outcome)
