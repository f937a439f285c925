"""A pipeline in a process of its own, so that a file that crashes a library stops no other."""

import os
import pickle
import signal
import subprocess
import sys
import warnings
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event, Lock
from typing import Any

from anonkit.errors import AnonkitError, describe
from anonkit.pipeline import Job, Outcome, Pipeline, Progress, Setup

# Ctrl-C reaches the whole process group, and is for the parent to act on.
_CHILD = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN);"
    f"from {__name__} import serve; serve()"
)


class _Crash(Exception):
    pass


class Isolated:
    """Hands jobs to a child process, which does them in threads, and replaces it if it dies."""

    def __init__(self, setup: Setup) -> None:
        self.voices, self._setup = setup.voices, setup
        self._child: subprocess.Popen[bytes] | None = None
        self._start()

    def outcomes(self, jobs: Sequence[Job], progress: Progress) -> Generator[Outcome, None, None]:
        waiting, suspects = deque(jobs), deque[Job]()
        while waiting or suspects:
            # Any of the files that were open in a crash may be its cause, so each is tried alone.
            queue, width = (suspects, 1) if suspects else (waiting, self._workers)
            running: dict[Job, float] = {}
            if not self._child:
                self._start()
            try:
                yield from self._run(queue, width, running, progress)
            except _Crash as crash:
                progress(-sum(running.values()))
                if queue is waiting:
                    suspects += running
                    continue
                for job in running:
                    progress(1)
                    yield job, f"{job.source}: crashed the process that worked on it ({crash})"

    def close(self) -> None:
        if self._child:
            with suppress(OSError), self._child:
                self._child.kill()
            self._child.wait()
            self._child = None

    def _run(
        self, queue: deque[Job], width: int, running: dict[Job, float], progress: Progress
    ) -> Generator[Outcome, None, None]:
        numbered: dict[int, Job] = {}

        def fill() -> None:
            while queue and len(running) < width:
                job = queue.popleft()
                running[job], numbered[id(job)] = 0.0, job
                self._send((id(job), job))

        fill()
        while running:
            kind, (number, value) = self._receive()
            if kind == "progress":
                running[numbered[number]] += value
                progress(value)
            else:
                del running[job := numbered.pop(number)]
                fill()
                yield job, value

    def _start(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        try:
            self._send(self._setup)
            _, (self.recipe, self._workers) = self._receive()
        except _Crash as crash:
            raise AnonkitError(
                f"{self._setup.method.name} crashed as it loaded ({crash})"
            ) from None
        except BaseException:
            self.close()
            raise

    def _send(self, message: object) -> None:
        assert self._child and self._child.stdin
        with suppress(OSError):  # A child that has died is noticed when its answer is due.
            pickle.dump(message, self._child.stdin)
            self._child.stdin.flush()

    def _receive(self) -> tuple[str, Any]:
        assert self._child and self._child.stdout
        while True:
            try:
                kind, content = pickle.load(self._child.stdout)
            except (EOFError, pickle.UnpicklingError):
                status = self._child.wait()
                self.close()
                cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
                raise _Crash(cause) from None
            if kind == "error":
                raise AnonkitError(content)
            if kind != "warning":
                return kind, content
            warnings.warn(content, stacklevel=2)


def serve() -> None:
    """The child's side. It ends at once when the parent is gone."""
    answers, lock = os.fdopen(os.dup(1), "wb"), Lock()
    os.dup2(2, 1)  # Whatever a method prints must not get among the answers.

    def answer(kind: str, content: object) -> None:
        with lock, suppress(OSError):
            pickle.dump((kind, content), answers)
            answers.flush()

    def work(pipeline: Pipeline, number: int, job: Job) -> None:
        cause = pipeline.attempt(job, lambda share: answer("progress", (number, share)), Event())
        answer("done", (number, cause))

    warnings.showwarning = lambda message, *_, **__: answer("warning", str(message))
    try:
        pipeline = pickle.load(sys.stdin.buffer).load()
        answer("ready", (pipeline.recipe, pipeline.workers))
        pool = ThreadPoolExecutor(pipeline.workers)
        while True:
            task = pool.submit(work, pipeline, *pickle.load(sys.stdin.buffer))
            task.add_done_callback(lambda done: done.exception() and os._exit(1))
    except EOFError:
        pass
    except Exception as error:
        answer("error", describe(error))
    os._exit(0)
