"""Carrying out a plan: skip what is finished, and do the rest here, in a child or on a cluster."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Protocol

from anonkit.batch.plan import Plan
from anonkit.batch.resume import ResumeLog
from anonkit.batch.worker import Isolated
from anonkit.pipeline.pipeline import Job, Outcome, Pipeline, PipelineConfig, Progress
from anonkit.utils.files import remove_partials


@dataclass(frozen=True)
class Result:
    """What a run wrote, and each input that it could not do with a line that says why.

    `written` includes the outputs that were `skipped` because an earlier run had finished them.
    """

    output: Path
    written: tuple[Path, ...]
    failures: Mapping[Path, str]
    skipped: tuple[Path, ...] = ()


class _Engine(Protocol):
    """A `Pipeline`, or something that has one work elsewhere."""

    @property
    def recipe(self) -> str: ...

    def outcomes(
        self, jobs: Sequence[Job], progress: Progress
    ) -> Generator[Outcome, None, None]: ...


def run_batch(
    plan: Plan,
    worker: Pipeline | PipelineConfig,
    progress: Progress = lambda _: None,
    *,
    force: bool = False,
    ray: str | None = None,
) -> Result:
    for job in plan.jobs:
        worker.voices.require_speaker(job.annotations.knows_speakers(job.speaker), job.source)
    try:
        with _engine(plan, worker, ray) as engine:
            ledger = ResumeLog(plan.folder, engine.recipe, worker.voices)
            lasting = isinstance(worker, Pipeline)
            finished, taken = (set(), {}) if force else ledger.review(plan.jobs, lasting)
            failed = {
                job: f"{job.source}: {job.target} was made from {other}; --force replaces it"
                for job, other in taken.items()
                if not plan.named_by_user
            }
            jobs = [job for job in plan.jobs if job not in finished and job not in failed]
            progress(len(plan.jobs) - len(jobs))
            ledger.begin(jobs, plan.jobs)
            with closing(engine.outcomes(jobs, progress)) as outcomes:
                for job, cause in outcomes:
                    if cause:
                        failed[job] = cause
                    else:
                        ledger.record(job)
    finally:
        remove_partials(job.target for job in plan.jobs)
    plan.write_tables(failed)
    return Result(
        plan.output,
        tuple(job.target for job in plan.jobs if job not in failed),
        {job.source: failed[job] for job in plan.jobs if job in failed},
        tuple(job.target for job in plan.jobs if job in finished),
    )


@contextmanager
def _engine(plan: Plan, worker: Pipeline | PipelineConfig, ray: str | None) -> Iterator[_Engine]:
    if isinstance(worker, Pipeline):
        yield worker
    elif ray is not None:
        from anonkit.batch.cluster import OnCluster, connect

        with connect(ray, worker.workers) as cluster:
            yield OnCluster(cluster, worker, plan.folder)
    elif len(plan.jobs) > 1 and _is_installed(worker.method):
        with closing(Isolated(worker)) as isolated:
            yield isolated
    else:
        yield worker.load()


def _is_installed(method: type) -> bool:
    """Tell whether another process can import the class, as it cannot one made in a notebook."""
    packages = {entry.module.partition(".")[0] for entry in entry_points(group="anonkit")}
    return method.__module__.partition(".")[0] in packages and "<" not in method.__qualname__
