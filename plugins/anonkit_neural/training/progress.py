"""Progress goes to standard error, because standard output is for the weights' path."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from anonkit_neural.training.distributed import distributed

T = TypeVar("T")


def console() -> Console:
    """Only rank 0 prints."""
    return Console(stderr=True, quiet=distributed.rank > 0)


def with_progress(items: Sequence[T], label: str) -> Iterable[T]:
    return track(items, label, console=console())
