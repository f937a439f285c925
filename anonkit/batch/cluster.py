"""The pipeline on a Ray cluster. Workers read and write the files themselves."""

import logging
import os
import signal
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypeVar
from unittest import mock

from anonkit.errors import AnonkitError, describe
from anonkit.interfaces import Anonymizer
from anonkit.pipeline.guard import start
from anonkit.pipeline.pipeline import Job, Outcome, Pipeline, PipelineConfig, Progress

T = TypeVar("T")
Task = Callable[[Pipeline, T], str | None]
"""Work on one item. What it returns is passed back."""

_RETRIES = 2
_PATIENCE = 60
"""Seconds for which a network file system may show an old listing of a folder."""

_loaded: dict[str, Anonymizer[Any]] = {}
"""In a worker, the method of the last task."""


class Cluster:
    """A connection to Ray. At most `width` tasks run at once; else as many as it has cores."""

    def __init__(self, ray: Any, width: int | None) -> None:
        self._ray, self._width = ray, width
        self._remote = ray.remote(num_cpus=1, max_retries=_RETRIES)(_work)

    def spread(
        self, setup: PipelineConfig, task: Task[T], items: Sequence[T], shared: Path | None = None
    ) -> Generator[tuple[T, str | AnonkitError | None], None, None]:
        """Yield each item with its result, as it ends, or with an error if it kills its workers.

        Each worker first makes sure that it sees the same folder `shared` as this process does.
        """
        ray, left = self._ray, list(reversed(items))
        running: dict[object, T] = {}
        with ExitStack() as stack:
            marker = stack.enter_context(_marker(shared)) if shared and items else None
            portable = ray.put(_with_absolute_paths(setup))
            try:
                while left or running:
                    cores = self._width or 2 * int(ray.cluster_resources().get("CPU", 1))
                    while left and len(running) < max(1, cores):
                        item = left.pop()
                        running[self._remote.remote(portable, task, item, marker)] = item
                    for done in ray.wait(list(running), timeout=5)[0]:
                        yield running.pop(done), self._result(done)
            finally:
                for pending in running:
                    ray.cancel(pending, force=True)

    def _result(self, done: object) -> str | AnonkitError | None:
        errors = self._ray.exceptions
        try:
            result: str | None = self._ray.get(done)
        except (errors.WorkerCrashedError, errors.OutOfMemoryError, errors.NodeDiedError):
            return AnonkitError(f"crashed the {_RETRIES + 1} workers that tried it")
        except errors.RayTaskError as error:
            raise AnonkitError(describe(error.cause)) from None
        except errors.RayError as error:
            raise AnonkitError(f"Ray failed: {describe(error)}") from None
        return result


class OnCluster:
    """Does a pipeline's jobs on a cluster. Their targets lie in `folder`."""

    def __init__(self, cluster: Cluster, setup: PipelineConfig, folder: Path) -> None:
        self.voices, self._cluster, self._setup, self._folder = setup.voices, cluster, setup, folder
        ((_, recipe),) = cluster.spread(setup, _recipe, [None])
        if not isinstance(recipe, str):
            raise AnonkitError(f"loading {setup.method.name} {recipe}")
        self.recipe = recipe

    def outcomes(self, jobs: Sequence[Job], progress: Progress) -> Generator[Outcome, None, None]:
        sent = {replace(j, source=j.source.absolute(), target=j.target.absolute()): j for j in jobs}
        results = self._cluster.spread(self._setup, _attempt, list(sent), self._folder)
        with closing(results):
            for copy, result in results:
                progress(1)
                cause = str(result).removeprefix(f"{copy.source}: ")
                yield sent[copy], None if result is None else f"{sent[copy].source}: {cause}"


@contextmanager
def connect(address: str, width: int | None = None) -> Iterator[Cluster]:
    """Join the cluster at `address`, or start one for `local`. A connection in use is kept."""
    try:
        import ray
    except ImportError:
        raise AnonkitError("Ray is not installed; install anonkit with its extra 'ray'") from None
    if ray.is_initialized():
        yield Cluster(ray, width)
        return
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
        settings: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        if address == "local":
            stack.enter_context(_private())
            settings |= {"include_dashboard": False, "num_cpus": width}
        stack.callback(ray.shutdown)
        handler = signal.getsignal(signal.SIGTERM)
        try:
            ray.init(address, **settings)
        except Exception as error:
            raise AnonkitError(f"cannot use Ray at {address}: {describe(error)}") from None
        finally:
            if signal.getsignal(signal.SIGTERM) != handler:  # Ray puts in its own.
                signal.signal(signal.SIGTERM, handler)
        yield Cluster(ray, width)


@contextmanager
def _private() -> Iterator[None]:
    """Make Ray listen on the loopback interface alone, and contact nobody."""
    with (
        mock.patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with the dashboard and usage statistics off, this process would start and ask the
        # metadata services of cloud providers where it runs. Ray has no switch for it.
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        yield


@contextmanager
def _marker(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=folder, prefix=".cluster-") as file:
        yield Path(file.name).absolute()


def _with_absolute_paths(setup: PipelineConfig) -> PipelineConfig:
    paths = {name: value.absolute() for name, value in setup.options if isinstance(value, Path)}
    return replace(setup, options=setup.options.model_copy(update=paths))


def _work(setup: PipelineConfig, task: Task[T], item: T, marker: Path | None) -> str | None:
    deadline = time.monotonic() + _PATIENCE
    while marker and not marker.exists():
        if time.monotonic() > deadline:
            raise AnonkitError(f"{marker.parent}: is not shared with a worker of the cluster")
        time.sleep(1)
    if (name := f"{setup.method.name} {dict(setup.options)}") not in _loaded:
        _loaded.clear()
        _loaded[name] = start(setup.method, setup.options)
    return task(Pipeline(_loaded[name], voices=setup.voices, workers=1), item)


def _recipe(pipeline: Pipeline, _: None) -> str:
    return pipeline.recipe


def _attempt(pipeline: Pipeline, job: Job) -> str | None:
    return pipeline.process([job]).get(job)
