"""A child process that holds one object, and streams the results of calls on it."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractContextManager, suppress
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import Any, TypeAlias

from anonkit.errors import AnonkitError, describe

Send: TypeAlias = Callable[[object], None]

# Ctrl-C reaches the whole process group, and is for the parent to act on.
_MAIN = (
    "import signal; signal.signal(signal.SIGINT, lambda *_: None);"
    f"from {__name__} import serve; serve()"
)


class ChildCrashed(AnonkitError):
    """The message is the signal's name or the exit status."""


class Child:
    """The process enters `open_resource()`. It starts on the first call, and again after a crash.

    Its errors and warnings reach the parent. It exits if the parent does, even by SIGKILL.
    """

    def __init__(
        self,
        open_resource: Callable[[], AbstractContextManager[Any]],
        environment: Mapping[str, str] | None = None,
        dumps: Callable[[object], bytes] = pickle.dumps,
    ) -> None:
        self._open_resource, self._environment, self._dumps = open_resource, environment, dumps
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[..., None], *arguments: object) -> Generator[Any, None, None]:
        """Run `function(resource, send, stop, *arguments)`, and yield each value that it sends.

        If the generator is not run to its end, the event `stop` is set and the process exits.
        """
        try:
            if not self._process:
                self._start()
            yield from self._request((function, arguments))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Wait until the child has dropped its unfinished files. A second Ctrl-C kills it."""
        process, self._process = self._process, None
        if process:
            try:
                process.communicate()
            finally:
                process.kill()
                shutil.rmtree(self._temp, ignore_errors=True)

    def _start(self) -> None:
        # A method may keep the original in temporary files, which must not outlast a crash.
        self._temp = tempfile.mkdtemp(prefix="anonkit-")
        paths = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": self._temp}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _MAIN, self._temp],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **(self._environment or {}), **paths},
        )
        try:
            list(self._request(self._open_resource))
        except BaseException:
            self._process.kill()  # Loading can take long, and has nothing to finish.
            raise

    def _request(self, request: object) -> Generator[Any, None, None]:
        process, message = self._process, self._dumps(request)
        assert process and process.stdin and process.stdout
        with suppress(OSError):  # A child that has died is noticed when its reply is due.
            pickle.dump(message, process.stdin)
            process.stdin.flush()
        while True:
            try:
                kind, content = pickle.load(process.stdout)
            except (EOFError, pickle.UnpicklingError):
                status = process.wait()
                cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
                raise ChildCrashed(cause) from None
            match kind:
                case "value":
                    yield content
                case "warning":
                    warnings.warn(content, stacklevel=2)
                case "error":
                    raise AnonkitError(content)
                case "end":
                    return


def serve() -> None:
    """The child's main function."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a method reads or prints must not get mixed up with those.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: SimpleQueue[bytes] = SimpleQueue()
    lock, stop = Lock(), Event()

    def reply(kind: str, content: object = None) -> None:
        with lock, suppress(OSError):
            pickle.dump((kind, content), outgoing)
            outgoing.flush()

    def read_requests() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                requests.put(pickle.load(incoming))
        stop.set()
        requests.put(b"")

    warnings.showwarning = lambda message, *_, **__: reply("warning", str(message))
    Thread(target=read_requests, daemon=True).start()
    try:
        with pickle.loads(requests.get())() as resource:
            reply("end")
            while request := requests.get():
                function, arguments = pickle.loads(request)
                function(resource, lambda value: reply("value", value), stop, *arguments)
                reply("end")
    except Exception as error:
        reply("error", describe(error))
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    with suppress(OSError):
        outgoing.close()
