"""Gathering the clips of several threads, so that one start of a program serves them all."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Lock

from anonkit import AnonkitError, Samples

_LULL = 0.05
"""Seconds without a new clip, after which a batch starts."""


class Crashed(AnonkitError):
    """The program failed, perhaps because of only one clip."""


class Interrupted(AnonkitError):
    """Ctrl-C stopped the program."""


@dataclass(frozen=True)
class Request:
    samples: Samples
    seed: int = field(repr=False)
    result: "Future[Samples]" = field(default_factory=Future)


class Batches:
    """Calls `run` on one batch at a time. It must settle each request, or raise."""

    def __init__(self, run: Callable[[Sequence[Request]], None]) -> None:
        self._run = run
        self._waiting: deque[Request] = deque()
        self._turn = Lock()

    def submit(self, samples: Samples, seed: int) -> Samples:
        self._waiting.append(request := Request(samples, seed))
        # A thread whose clip is done must not queue for the lock, or it would miss the next batch.
        while not request.result.done():
            if self._turn.acquire(timeout=_LULL / 5):
                try:
                    if not request.result.done():
                        self._serve(self._gather())
                finally:
                    self._turn.release()
        return request.result.result()

    def _gather(self) -> list[Request]:
        count = 0
        while count < (count := len(self._waiting)):
            time.sleep(_LULL)
        return [self._waiting.popleft() for _ in range(count)]

    def _serve(self, batch: list[Request]) -> None:
        try:
            self._narrow(batch)
        except Exception as error:
            for request in batch + (self._gather() if isinstance(error, Interrupted) else []):
                if not request.result.done():
                    request.result.set_exception(error)

    def _narrow(self, batch: list[Request]) -> None:
        """Halve a batch that crashes, so that one bad clip does not take the others with it."""
        try:
            self._run(batch)
        except Crashed as error:
            if len(batch) == 1:
                batch[0].result.set_exception(error)
            else:
                self._narrow(batch[: len(batch) // 2])
                self._narrow(batch[len(batch) // 2 :])
