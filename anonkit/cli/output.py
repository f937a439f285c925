"""What commands show. Standard output carries results alone; the rest goes to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer


def note(message: str) -> None:
    typer.echo(message, err=True)


def complain(message: str) -> None:
    note(f"error: {message}")


def summary(cls: type) -> str:
    """Return the line that describes a plugin's class."""
    return (cls.__doc__ or "").strip().partition("\n")[0]


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar. The bar shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)
