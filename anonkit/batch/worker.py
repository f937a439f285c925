"""A pipeline in a child process, so that a file that crashes a library stops no other."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

from anonkit.batch.child import Child, ChildCrashed, Send
from anonkit.errors import AnonkitError
from anonkit.pipeline.jobs import Job, Outcome, Progress
from anonkit.pipeline.pipeline import Pipeline, PipelineConfig


class SubprocessPipeline:
    """The child loads the method once, and does the jobs in threads."""

    def __init__(self, config: PipelineConfig) -> None:
        self._child, self._name = Child(config.load), config.method.name
        try:
            (self.fingerprint,) = self._child.call(_send_fingerprint)
        except ChildCrashed as crash:
            raise AnonkitError(f"{self._name} crashed as it loaded ({crash})") from None

    def close(self) -> None:
        self._child.close()

    def process(
        self, jobs: Sequence[Job], progress: Progress
    ) -> Generator[tuple[Job, Outcome], None, None]:
        waiting = dict(enumerate(jobs))
        while waiting:
            running: dict[int, float] = {}
            try:
                with closing(self._child.call(_process, waiting)) as events:
                    for index, event in events:
                        if isinstance(event, Outcome):
                            del running[index]
                            yield waiting.pop(index), event
                        else:
                            running[index] = running.get(index, 0) + event
                            progress(event)
            except ChildCrashed as crash:
                progress(-sum(running.values()))
                suspects = [waiting.pop(index) for index in list(running or waiting)]
                if len(suspects) == len(jobs) == 1:
                    progress(1)
                    yield jobs[0], Outcome(f"crashed the process that worked on it ({crash})")
                    return
                # Any of the files that were open may be the cause, so each is tried alone.
                for job in suspects:
                    yield from self.process([job], progress)


def _send_fingerprint(pipeline: Pipeline, send: Send, stop: Event) -> None:
    send(pipeline.fingerprint)


def _process(pipeline: Pipeline, send: Send, stop: Event, jobs: dict[int, Job]) -> None:
    """Send each job's index with its progress, from 0 as it starts, and then with its outcome."""

    def work(index: int) -> None:
        if not stop.is_set():
            send((index, 0.0))
            send((index, pipeline.process_one(jobs[index], lambda x: send((index, x)), stop)))

    with ThreadPoolExecutor(pipeline.workers) as pool:
        list(pool.map(work, jobs))
