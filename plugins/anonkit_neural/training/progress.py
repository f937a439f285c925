"""Progress goes to standard error, because standard output is for the weights' path."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")


def with_progress(items: Sequence[T], label: str) -> Iterable[T]:
    return track(items, label, console=Console(stderr=True))
