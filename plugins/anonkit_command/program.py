"""Running the program: write the clips, call it without a shell, and read what it made."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from anonkit import AnonkitError, Samples, read_audio
from anonkit.audio.encode import write_audio
from anonkit.pipeline.voices import KEY_VARIABLE

_SLACK = 0.1
"""Seconds by which an output may be longer or shorter, as when a vocoder works in whole frames."""
_WIND_DOWN = 1.0
"""Seconds after Ctrl-C in which the clips that were queued do not start the program again."""


@dataclass(frozen=True)
class Request:
    samples: Samples
    seed: int = field(repr=False)


class _Crash(AnonkitError):
    pass


class Program:
    def __init__(self, arguments: Sequence[str], rate: int) -> None:
        self._arguments, self._rate = arguments, rate
        self._resting_until = 0.0

    def run(self, batch: Sequence[Request]) -> list[Samples | AnonkitError]:
        """Halve a batch that crashes, so that one bad clip does not take the others with it."""
        if time.monotonic() < self._resting_until:
            raise AnonkitError("the program was interrupted")
        try:
            return self._run_once(batch)
        except _Crash as crash:
            if not (half := len(batch) // 2):
                return [crash]
        return self.run(batch[:half]) + self.run(batch[half:])

    def _run_once(self, batch: Sequence[Request]) -> list[Samples | AnonkitError]:
        requests = {f"{number:05}.wav": request for number, request in enumerate(batch)}
        with _private_folder() as (folder, watch):
            for name in ("input", "output", "tmp"):
                (folder / name).mkdir()
            for name, request in requests.items():
                write_audio(folder / "input" / name, [request.samples], self._rate)
            lines = (f"{name} {request.seed}\n" for name, request in requests.items())
            (folder / "seeds").write_text("".join(lines))
            status, complaint = self._call(folder, watch)
            if status in (-signal.SIGINT, 128 + signal.SIGINT):
                self._resting_until = time.monotonic() + _WIND_DOWN
            if status:
                for request in batch:
                    complaint = complaint.replace(str(request.seed), "SEED")
                raise _Crash(f"the program ended with status {status}: {complaint}")
            return [self._read(folder / "output" / name, each) for name, each in requests.items()]

    def _call(self, folder: Path, watch: Callable[[object], None]) -> tuple[int, str]:
        """Return the exit status and the last line that the program printed."""
        arguments = list(self._arguments)
        for name in ("input", "output", "seeds"):
            arguments = [each.replace(f"{{{name}}}", str(folder / name)) for each in arguments]
        environment = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
        # The program's own temporary copies go the way of ours.
        environment["TMPDIR"] = str(folder / "tmp")
        with (folder / "log").open("wb") as log:
            process = subprocess.Popen(
                arguments, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment
            )
        watch(process.pid)
        status = process.wait()
        watch("")
        lines = (folder / "log").read_text(errors="replace").strip().splitlines()
        return status, lines[-1] if lines else "it gave no reason"

    def _read(self, path: Path, request: Request) -> Samples | AnonkitError:
        try:
            made = read_audio(path, self._rate)
        except AnonkitError as error:
            return AnonkitError(str(error).replace(str(path), f"{{output}}/{path.name}"))
        length = len(request.samples)
        if abs(len(made) - length) > _SLACK * self._rate:
            return AnonkitError(
                f"the program returned {len(made) / self._rate:.2f} s for "
                f"{length / self._rate:.2f} s, and must keep the timing"
            )
        return np.pad(made, (0, max(0, length - len(made))))[:length]


@contextmanager
def _private_folder() -> Iterator[tuple[Path, Callable[[object], None]]]:
    """Yield a folder that cannot outlive this process, and a way to say what works in it."""
    with subprocess.Popen(
        [sys.executable, "-I", "-S", Path(__file__).with_name("janitor.py")],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as janitor:
        orders, answers = janitor.stdin, janitor.stdout
        assert orders and answers
        if not (folder := os.fsdecode(answers.readline().strip())):
            raise AnonkitError("no temporary folder could be made; set TMPDIR")

        def watch(process: object) -> None:
            orders.write(f"{process}\n".encode())

        yield Path(folder), watch
