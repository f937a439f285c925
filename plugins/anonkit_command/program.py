"""Running the program: write the clips, call it without a shell, and read its output."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
import wave
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from anonkit import AnonkitError, Samples, read_audio

_LENGTH_TOLERANCE = 0.1
"""Seconds by which an output may be longer or shorter, as when a vocoder works in whole frames."""
_COOLDOWN = 1.0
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
        self._blocked_until = 0.0

    def run(self, batch: Sequence[Request]) -> list[Samples | AnonkitError]:
        """Halve a batch that crashes, so that one bad clip does not fail the others."""
        if time.monotonic() < self._blocked_until:
            raise AnonkitError("the program was interrupted")
        try:
            return self._run_once(batch)
        except _Crash as crash:
            if not (half := len(batch) // 2):
                return [crash]
        return self.run(batch[:half]) + self.run(batch[half:])

    def _run_once(self, batch: Sequence[Request]) -> list[Samples | AnonkitError]:
        requests = {f"{number:05}.wav": request for number, request in enumerate(batch)}
        with _private_folder() as (folder, report_pid):
            for name in ("input", "output", "tmp"):
                (folder / name).mkdir()
            for name, request in requests.items():
                _write_wav(folder / "input" / name, request.samples, self._rate)
            lines = (f"{name} {request.seed}\n" for name, request in requests.items())
            (folder / "seeds").write_text("".join(lines))
            status, message = self._call(folder, report_pid)
            if status in (-signal.SIGINT, 128 + signal.SIGINT):
                self._blocked_until = time.monotonic() + _COOLDOWN
            if status:
                for request in batch:
                    message = message.replace(str(request.seed), "SEED")
                raise _Crash(f"the program ended with status {status}: {message}")
            return [self._read(folder / "output" / name, each) for name, each in requests.items()]

    def _call(self, folder: Path, report_pid: Callable[[object], None]) -> tuple[int, str]:
        """Return the exit status and the last line that the program printed."""
        arguments = list(self._arguments)
        for name in ("input", "output", "seeds"):
            arguments = [each.replace(f"{{{name}}}", str(folder / name)) for each in arguments]
        environment = {name: value for name, value in os.environ.items() if name != "ANONKIT_KEY"}
        # So that the program's temporary files are removed together with ours.
        environment["TMPDIR"] = str(folder / "tmp")
        with (folder / "log").open("wb") as log:
            process = subprocess.Popen(
                arguments, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment
            )
        report_pid(process.pid)
        status = process.wait()
        report_pid("")
        lines = (folder / "log").read_text(errors="replace").strip().splitlines()
        return status, lines[-1] if lines else "it gave no reason"

    def _read(self, path: Path, request: Request) -> Samples | AnonkitError:
        try:
            output = read_audio(path, self._rate)
        except AnonkitError as error:
            return AnonkitError(str(error).replace(str(path), f"{{output}}/{path.name}"))
        length = len(request.samples)
        if abs(len(output) - length) > _LENGTH_TOLERANCE * self._rate:
            return AnonkitError(
                f"the program returned {len(output) / self._rate:.2f} s for "
                f"{length / self._rate:.2f} s, and must keep the timing"
            )
        return np.pad(output, (0, max(0, length - len(output))))[:length]


def _write_wav(path: Path, samples: Samples, rate: int) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, len(samples), "NONE", ""))
        file.writeframes(np.round(samples * 32768).clip(-32768, 32767).astype(np.int16).tobytes())


@contextmanager
def _private_folder() -> Iterator[tuple[Path, Callable[[object], None]]]:
    """Yield a folder that cannot outlive this process, and a callback for the program's pid."""
    with subprocess.Popen(
        [sys.executable, "-I", "-S", Path(__file__).with_name("tempdir_cleanup.py")],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as cleanup:
        requests, replies = cleanup.stdin, cleanup.stdout
        assert requests and replies
        if not (folder := os.fsdecode(replies.readline().strip())):
            raise AnonkitError("no temporary folder could be made; set TMPDIR")

        def report_pid(pid: object) -> None:
            requests.write(f"{pid}\n".encode())

        yield Path(folder), report_pid
