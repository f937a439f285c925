"""A pipeline in a process of its own, so that a file that crashes a library stops no other."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import warnings
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event, Lock
from typing import Any

from anonkit.errors import AnonkitError, describe
from anonkit.pipeline.pipeline import Job, Outcome, Pipeline, PipelineConfig, Progress

# Ctrl-C reaches the whole process group, and is for the parent to act on.
_CHILD = (
    "import signal; signal.signal(signal.SIGINT, lambda *_: None);"
    f"from {__name__} import serve; serve()"
)


class _Crash(Exception):
    pass


class Isolated:
    """Hands jobs to a child process, which does them in threads, and replaces it if it dies."""

    def __init__(self, setup: PipelineConfig) -> None:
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
        """Let the child drop its unfinished files. A second Ctrl-C does not wait for that."""
        if not (child := self._child):
            return
        self._child = None
        try:
            child.communicate()
        finally:
            child.kill()
            shutil.rmtree(self._scratch, ignore_errors=True)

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
        # A method may keep the original in temporary files, which must not outlast a crash.
        self._scratch = tempfile.mkdtemp(prefix="anonkit-")
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD, self._scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": self._scratch},
        )
        try:
            self._send(self._setup)
            _, (self.recipe, self._workers) = self._receive()
        except _Crash as crash:
            raise AnonkitError(
                f"{self._setup.method.name} crashed as it loaded ({crash})"
            ) from None
        except BaseException:
            self._child.kill()  # Loading can take long, and has nothing to finish.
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
    """The child's side. It stops when the parent hangs up or is gone."""
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a method reads or prints must not get mixed up with those.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    lock, stop = Lock(), Event()

    def answer(kind: str, content: object) -> None:
        with lock, suppress(OSError):
            pickle.dump((kind, content), answers)
            answers.flush()

    def work(pipeline: Pipeline, number: int, job: Job) -> None:
        cause = pipeline.attempt(job, lambda share: answer("progress", (number, share)), stop)
        answer("done", (number, cause))

    warnings.showwarning = lambda message, *_, **__: answer("warning", str(message))
    try:
        pipeline = pickle.load(orders).load()
        answer("ready", (pipeline.recipe, pipeline.workers))
        with ThreadPoolExecutor(pipeline.workers) as pool:
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    task = pool.submit(work, pipeline, *pickle.load(orders))
                    task.add_done_callback(lambda done: done.exception() and os._exit(1))
            stop.set()
    except Exception as error:
        answer("error", describe(error))
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    with suppress(OSError):
        answers.close()
