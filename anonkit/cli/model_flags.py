"""The flags that `anonkit check` and `anonkit diarize` share."""

from typing import Annotated

import typer

SpeakerModel = Annotated[
    str | None,
    typer.Option(help="The speaker embedder. Default: campplus or, if unavailable, builtin."),
]
Vad = Annotated[str | None, typer.Option(help="The voice activity detector. Default: silero.")]
Track = Annotated[int | None, typer.Option(min=1, help="The input's audio track, as for run.")]
Channel = Annotated[int | None, typer.Option(min=1, help="The input's channel, as for run.")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, help="Threads. Default: one for each core.")
]
