"""State between the blocks of a live signal, so that files and streams run the same code.

A function that looks back in time asks for its past here. On a whole clip there is none. Inside
`StreamState.block`, each request gets what the same request left in the block before. Requests are
told apart by their order, so every block must make the same ones.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

_MEMORY_SECONDS = 8
"""The time constant of running statistics, which lets them follow a change of speaker."""


@dataclass
class Slot:
    value: Any = None


class StreamState:
    def __init__(self, block_seconds: float) -> None:
        self.decay = math.exp(-block_seconds / _MEMORY_SECONDS)
        self.slots: list[Slot] = []
        self.requests = 0

    @contextmanager
    def block(self) -> Iterator[None]:
        self.requests, token = 0, _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)


_active: ContextVar[StreamState | None] = ContextVar("stream", default=None)


def is_active() -> bool:
    return _active.get() is not None


def slot() -> Slot:
    """A place for a value that the next block will need. It is empty at first."""
    if (state := _active.get()) is None:
        return Slot()
    if state.requests == len(state.slots):
        state.slots.append(Slot())
    state.requests += 1
    return state.slots[state.requests - 1]


def with_past(x: Tensor, length: int, dim: int = 1) -> Tensor:
    """In a stream, `x` after the `length` entries that came before it, or zeros at the start."""
    if not is_active():
        return x
    past = slot()
    if past.value is None:
        past.value = x.new_zeros(*x.shape[:dim], length, *x.shape[dim + 1 :])
    joined = torch.cat([past.value, x], dim)
    past.value = joined.narrow(dim, x.shape[dim], length)
    return joined


def pad(x: Tensor, before: int, after: int = 0, dim: int = 1) -> Tensor:
    """Pad a clip with zeros. A stream gets its past instead, and so runs `after` entries late."""
    if is_active():
        return with_past(x, before + after, dim)
    return F.pad(x, (0, 0) * (x.ndim - 1 - dim) + (before, after))


def delay(x: Tensor, length: int) -> Tensor:
    """In a stream, hold `x` back to line it up with something that runs late."""
    return with_past(x, length)[:, : x.shape[1]]


def running_sum(values: Tensor) -> Tensor:
    """The cumulative sum over time. In a stream it includes the past, which slowly fades."""
    sums, past = values.cumsum(1), slot()
    if state := _active.get():
        sums = sums if past.value is None else sums + past.value
        past.value = state.decay * sums[:, -1:]
    return sums


def running_max(values: Tensor) -> Tensor:
    """The (batch, 1) maximum over time. In a stream it includes the past, which slowly fades."""
    peak, past = values.amax(1, keepdim=True), slot()
    if state := _active.get():
        peak = peak if past.value is None else torch.maximum(peak, past.value)
        past.value = state.decay * peak
    return peak
