"""What `anonkit check` and `anonkit diarize` share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from anonkit.cli.method_flags import flag
from anonkit.cli.output import note

if TYPE_CHECKING:
    from anonkit.interfaces import Listener

SpeakerModel = Annotated[
    str | None,
    typer.Option(help="A speaker model, as for bench. Else CAM++ or, failing that, the built-in."),
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, help="Threads. Else one for each core.")
]


def load_listener(**settings: object) -> Listener[Any]:
    """Load the models, and say which they are."""
    from anonkit.registry import plugins
    from anonkit.utils.options import validate

    cls = plugins().find("listener", "standard")
    listener: Listener[Any] = cls(validate(cls.options_class, settings, "listener", flag))
    for warning in listener.warnings:
        note(f"warning: {warning}")
    note(" ".join(f"{job}: {model}." for job, model in listener.models.items()))
    return listener
