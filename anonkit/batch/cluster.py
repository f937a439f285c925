"""The pipeline on a Ray cluster. Workers read and write the files themselves.

Ray's driver changes environment variables, signal handlers and hooks for good, so it runs in a
child process, unless the calling program has connected to Ray itself.
"""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from threading import Event
from typing import Any, TypeAlias, TypeVar

from anonkit.batch.child import Child, ChildCrashed, Send
from anonkit.errors import AnonkitError, describe
from anonkit.pipeline.jobs import Job, Outcome, Progress
from anonkit.pipeline.pipeline import Pipeline, PipelineConfig

T = TypeVar("T")
R = TypeVar("R")
Task: TypeAlias = Callable[[Pipeline, T], R]

_RETRIES = 2
_LISTING_TIMEOUT = 60
"""Seconds for which a network file system may show an old listing of a folder."""

_NEVER = Event()
_pipelines: dict[str, Pipeline] = {}
"""In a worker, the pipeline of the last task."""


class Cluster:
    """A connection to Ray. At most `max_tasks` run at once; by default, one for each core."""

    def __init__(self, driver: Child | None, max_tasks: int | None) -> None:
        self._driver, self._max_tasks = driver, max_tasks

    def spread(
        self,
        config: PipelineConfig,
        task: Task[T, R],
        items: Sequence[T],
        shared: Path | None = None,
    ) -> Generator[tuple[T, R | AnonkitError], None, None]:
        """Yield each item with its result, as it ends, or with an error if it kills its workers.

        Each worker first makes sure that it sees the same folder `shared` as this process does.
        """
        with ExitStack() as stack:
            marker = stack.enter_context(_marker(shared)) if shared and items else None
            arguments = _with_absolute_paths(config), task, items, marker, self._max_tasks
            if self._driver:
                results = self._driver.call(_send_results, *arguments)
            else:
                results = _results(sys.modules["ray"], _NEVER, *arguments)
            try:
                for index, result in stack.enter_context(closing(results)):
                    yield items[index], result
            except ChildCrashed as crash:
                raise AnonkitError(f"Ray's driver crashed ({crash})") from None


class ClusterPipeline:
    """Does a pipeline's jobs on a cluster. Their targets lie in `folder`."""

    def __init__(self, cluster: Cluster, config: PipelineConfig, folder: Path) -> None:
        self._cluster, self._config, self._folder = cluster, config, folder
        ((_, fingerprint),) = cluster.spread(config, _fingerprint, [None])
        if isinstance(fingerprint, AnonkitError):
            raise AnonkitError(f"loading {config.method.name} {fingerprint}")
        self.fingerprint = fingerprint

    def process(
        self, jobs: Sequence[Job], progress: Progress
    ) -> Generator[tuple[Job, Outcome], None, None]:
        sent = {replace(j, source=j.source.absolute(), target=j.target.absolute()): j for j in jobs}
        results = self._cluster.spread(self._config, _process_one, list(sent), self._folder)
        with closing(results):
            for job, result in results:
                progress(1)
                yield sent[job], result if isinstance(result, Outcome) else Outcome(str(result))


@contextmanager
def connect(address: str, max_tasks: int | None = None) -> Iterator[Cluster]:
    """Join the cluster at `address`, or start one for `local`. A connection in use is kept."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield Cluster(None, max_tasks)
        return
    if not (find_spec("ray") and find_spec("cloudpickle")):
        raise AnonkitError("Ray is not installed; install anonkit with its extra 'ray'")
    import cloudpickle  # It can send a method that was defined in a notebook.

    environment = {"RAY_USAGE_STATS_ENABLED": "0"}
    if "RAY_TMPDIR" not in os.environ and sys.platform == "linux":
        environment["RAY_TMPDIR"] = tempfile.gettempdir()  # The child has another TMPDIR.
    if address == "local":
        environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Loopback only, on Linux too.
    open_ray = partial(_open_ray, address, max_tasks)
    with closing(Child(open_ray, environment, cloudpickle.dumps)) as driver:
        yield Cluster(driver, max_tasks)


@contextmanager
def _open_ray(address: str, cores: int | None) -> Iterator[Any]:
    """Only ever called in the child process."""
    import ray

    settings: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if address == "local":
            # Even with the dashboard and usage statistics off, Ray starts an API server that
            # queries the metadata services of cloud providers, and it has no switch for that.
            # `del` fails, and no cluster starts, if a later Ray renames the function.
            from ray._private.node import Node

            del Node.start_api_server
            Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]
            # Ray also queries them to describe any TPU that it detects.
            settings |= {"include_dashboard": False, "num_cpus": cores, "resources": {"TPU": 0}}
        ray.init(address, **settings)
    except Exception as error:
        ray.shutdown()
        raise AnonkitError(f"cannot use Ray at {address}: {describe(error)}") from None
    try:
        yield ray
    finally:
        ray.shutdown()


def _send_results(ray: Any, send: Send, stop: Event, *arguments: Any) -> None:
    for result in _results(ray, stop, *arguments):
        send(result)


def _results(
    ray: Any,
    stop: Event,
    config: PipelineConfig,
    task: Task[T, R],
    items: Sequence[T],
    marker: Path | None,
    max_tasks: int | None,
) -> Generator[tuple[int, R | AnonkitError], None, None]:
    remote = ray.remote(num_cpus=1, max_retries=_RETRIES)(_run_task)
    config_ref, waiting = ray.put(config), list(reversed(range(len(items))))
    running: dict[object, int] = {}
    try:
        while (waiting or running) and not stop.is_set():
            limit = max_tasks or 2 * int(ray.cluster_resources().get("CPU", 1))
            while waiting and len(running) < max(1, limit):
                index = waiting.pop()
                running[remote.remote(config_ref, task, items[index], marker)] = index
            for done in ray.wait(list(running), timeout=1)[0]:
                yield running.pop(done), _result(ray, done)
    finally:
        for pending in running:
            ray.cancel(pending, force=True)


def _result(ray: Any, done: object) -> Any:
    errors = ray.exceptions
    try:
        return ray.get(done)
    except (errors.WorkerCrashedError, errors.OutOfMemoryError, errors.NodeDiedError):
        return AnonkitError(f"crashed the {_RETRIES + 1} workers that tried it")
    except errors.RayTaskError as error:
        raise AnonkitError(describe(error.cause)) from None
    except errors.RayError as error:
        raise AnonkitError(f"Ray failed: {describe(error)}") from None


@contextmanager
def _marker(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".cluster-") as file:
        yield Path(file.name).absolute()


def _with_absolute_paths(config: PipelineConfig) -> PipelineConfig:
    paths = {name: value.absolute() for name, value in config.options if isinstance(value, Path)}
    return replace(config, options=config.options.model_copy(update=paths))


def _run_task(config: PipelineConfig, task: Task[T, R], item: T, marker: Path | None) -> R:
    deadline = time.monotonic() + _LISTING_TIMEOUT
    while marker and not marker.exists():
        if time.monotonic() > deadline:
            raise AnonkitError(f"{marker.parent}: is not shared with a worker of the cluster")
        time.sleep(1)
    if (name := f"{config.method.name} {dict(config.options)}") not in _pipelines:
        _pipelines.clear()
        _pipelines[name] = replace(config, workers=1).load()
    _pipelines[name].voices = config.voices
    return task(_pipelines[name], item)


def _fingerprint(pipeline: Pipeline, _: None) -> str:
    return pipeline.fingerprint


def _process_one(pipeline: Pipeline, job: Job) -> Outcome:
    return pipeline.process_one(job, lambda _: None, _NEVER)
