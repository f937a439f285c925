"""`anonkit live`."""

import math
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing, redirect_stdout
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from anonkit import defaults
from anonkit.cli.method_flags import flag, method_options
from anonkit.cli.output import complain, note
from anonkit.cli.run import KeyFile, Method
from anonkit.errors import AnonkitError

if TYPE_CHECKING:
    from anonkit.interfaces import Samples
    from anonkit.live.device import DeviceLoop

_DEVICE = "by number or by part of its name. Default: the system's."


def live(
    context: typer.Context,
    source: Annotated[
        str | None, typer.Option("--input", "-i", help=f"The microphone, {_DEVICE}")
    ] = None,
    target: Annotated[
        str | None, typer.Option("--output", "-o", help=f"The device to play to, {_DEVICE}")
    ] = None,
    list_devices: Annotated[
        bool, typer.Option("--list-devices", help="Show the sound devices, and stop.")
    ] = False,
    record: Annotated[
        Path | None, typer.Option(help="Also write the anonymized audio to this file.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --record replace a file.")] = False,
    pipe: Annotated[
        bool,
        typer.Option("--pipe", help="Use raw 16-bit mono PCM on standard input and output."),
    ] = False,
    drop_late: Annotated[
        bool,
        typer.Option(
            "--drop-late", help="With --pipe and a real-time source: drop input that piles up."
        ),
    ] = False,
    rate: Annotated[
        int | None,
        typer.Option(help="The sample rate. Default: 16000 with --pipe, else the microphone's."),
    ] = None,
    method: Method = defaults.METHOD,
    voices: Annotated[
        Literal["auto", "utterance", "speaker", "one"],
        typer.Option(
            help="auto: the same pseudo-voice each time with a key, else a new one. utterance: "
            "always a new one. speaker, one: the voice that files get under the same key."
        ),
    ] = "auto",
    speaker: Annotated[
        str | None, typer.Option(help="With a key: use the pseudo-voice of this name.")
    ] = None,
    key_file: KeyFile = None,
) -> None:
    """Anonymize a microphone or a pipe as the audio arrives."""
    from anonkit.live.device import DeviceLoop, find_device, portaudio
    from anonkit.live.pipe import run_pipe
    from anonkit.live.record import check_target, record_blocks
    from anonkit.pipeline.pipeline import PipelineConfig
    from anonkit.pipeline.voices import Voices

    if list_devices:
        typer.echo(str(portaudio().query_devices()) or "No sound device was found.")
        return
    if pipe and (source or target or record):
        raise AnonkitError("--input, --output and --record go with devices, not with --pipe")
    if pipe and (sys.stdin.isatty() or sys.stdout.isatty()):
        raise AnonkitError("--pipe needs audio on standard input and output, not a terminal")
    config = PipelineConfig.of(method, method_options(context), Voices(voices, key_file), 1, flag)
    if record:
        check_target(record, force)
    devices = [] if pipe else [find_device(source, "input"), find_device(target, "output")]
    if rate is None:
        rate = round(devices[0]["default_samplerate"]) if devices else 16000
    stdout = sys.stdout
    # Whatever a method prints must stay out of the audio.
    with redirect_stdout(sys.stderr), config.load() as pipeline:
        stream = pipeline.stream(rate, speaker, report=complain)
        if config.voices.keyed and voices != "utterance":
            note("A key is set, so this is the pseudo-voice that it gives every time.")
        if pipe:
            run_pipe(stream, sys.stdin.fileno(), stdout.fileno(), drop_late)
        else:
            note(f"From {devices[0]['name']} to {devices[1]['name']}. Ctrl-C stops.")
            loop, stop = DeviceLoop(stream), Event()
            with closing(loop.run(devices[0], devices[1], stop)) as output:
                blocks = _with_meter(output, loop, stop)
                if record:
                    typer.echo(os.fsencode(record_blocks(record, blocks, rate, force)), stdout)
                for _ in blocks:
                    pass
            if loop.lost:
                raise AnonkitError("a sound device was lost; nothing is played any more")
    if stream.failed:
        raise typer.Exit(1)


def _with_meter(
    blocks: Iterator["Samples"], loop: "DeviceLoop", stop: Event
) -> Iterator["Samples"]:
    """Show level and delay. Signals only set `stop` meanwhile, so that a recording is finished."""
    numbers = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]
    handlers = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    peak, due, delays = 0.0, 0.0, dict[str, float]()
    try:
        for block in blocks:
            yield block
            peak = max(peak, float(abs(block).max(initial=0)))
            if delays != (delays := loop.delays):
                stages = ", ".join(f"{name} {1000 * each:.0f}" for name, each in delays.items())
                note(f"Delay: {1000 * sum(delays.values()):.0f} ms ({stages})")
            if time.monotonic() > due and sys.stderr.isatty():
                levels = (20 * math.log10(max(each, 1e-5)) for each in (loop.input_peak, peak))
                typer.echo(
                    "Peak dBFS: in {:4.0f}, out {:4.0f}\r".format(*levels), nl=False, err=True
                )
                peak, loop.input_peak, due = 0.0, 0.0, time.monotonic() + 0.2
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
