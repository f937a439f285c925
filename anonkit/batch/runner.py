"""Running a plan: skip what is finished, and do the rest here, in a child or on a cluster."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path

from anonkit.batch.cluster import ClusterPipeline, connect
from anonkit.batch.log import OutputLog
from anonkit.batch.outputs import Outputs
from anonkit.batch.plan import Plan
from anonkit.batch.result import FileResult, Result
from anonkit.batch.resume import Resume
from anonkit.batch.worker import SubprocessPipeline
from anonkit.corpus import kaldi
from anonkit.errors import AnonkitError, describe
from anonkit.pipeline.jobs import Job, Outcome, Progress
from anonkit.pipeline.pipeline import Pipeline, PipelineConfig
from anonkit.utils.files import partial_name, remove_partials


def run_batch(
    plan: Plan,
    pipeline: Pipeline | PipelineConfig,
    progress: Progress = lambda _: None,
    *,
    force: bool = False,
    ray: str | None = None,
) -> Result:
    """Workers write to hidden names, and only this process gives an output its real one."""
    voices = pipeline.voices
    for job in plan.jobs:
        voices.require_speaker(job.annotations.knows_speakers(job.speaker), job.source)
    with closing(OutputLog()) as log:
        outputs = Outputs(plan, log, force)
        outputs.remove_unmuted()
        try:
            with _open_engine(plan, pipeline, ray) as engine:
                resume = Resume(plan, outputs, engine.fingerprint, voices)
                skipped = {} if force else resume.finished(isinstance(pipeline, Pipeline))
                outcomes = skipped | {job: Outcome(e) for job, e in outputs.conflicts.items()}
                jobs = [job for job in plan.jobs if job not in outcomes]
                progress(len(outcomes))
                resume.warn_of_other_voices(jobs, log)
                staged = {replace(job, target=partial_name(job.target)): job for job in jobs}
                with closing(engine.process(list(staged), progress)) as results:
                    for staged_job, outcome in results:
                        job = staged[staged_job]
                        outcomes[job] = _finish(job, staged_job.target, outcome, outputs, resume)
            _write_tables(plan, outputs, outcomes)
        finally:
            remove_partials(plan.targets)
    files = tuple(_file_result(job, outcomes[job], job in skipped) for job in plan.jobs)
    notices = (plan.speaker_notices if voices.scope == "speaker" else []) + outputs.notices
    notices += {outcome.run_notice for outcome in outcomes.values()} - {""}
    return Result(plan.output, files, tuple(plan.ignored), tuple(notices))


def _finish(job: Job, partial: Path, outcome: Outcome, outputs: Outputs, resume: Resume) -> Outcome:
    error = outcome.error
    if not error:
        try:
            outputs.publish(partial, job.target, resume.record(job, outcome))
            return outcome
        except (AnonkitError, OSError) as cause:
            error = describe(cause)
    if job.target in outputs.previous:
        error += f"; {job.target} is still the output of an earlier run"
    return Outcome(error.replace(partial.name, job.target.name))


def _write_tables(plan: Plan, outputs: Outputs, outcomes: dict[Job, Outcome]) -> None:
    """List the finished utterances. Which words a muted one lost is unknown, so it gets no text."""
    done = {job.target: outcome for job, outcome in outcomes.items() if not outcome.error}
    for output in plan.kaldi:
        utterances = [
            replace(utterance, text=None) if done[target].muted else utterance
            for target, utterance in output.utterances.items()
            if target in done
        ]
        if utterances:
            outputs.publish_tables(output.folder, kaldi.format_tables(utterances, output.protocol))


def _file_result(job: Job, outcome: Outcome, skipped: bool) -> FileResult:
    return FileResult(
        job.source,
        job.target,
        "failed" if outcome.error else "skipped" if skipped else "done",
        outcome.error,
        outcome.notices,
        outcome.muted,
    )


@contextmanager
def _open_engine(
    plan: Plan, pipeline: Pipeline | PipelineConfig, ray: str | None
) -> Iterator[Pipeline | SubprocessPipeline | ClusterPipeline]:
    if isinstance(pipeline, Pipeline):
        yield pipeline
    elif ray is not None:
        with connect(ray, pipeline.workers) as cluster:
            yield ClusterPipeline(cluster, pipeline, plan.folder)
    elif len(plan.jobs) > 1 and _is_installed(pipeline.method):
        with closing(SubprocessPipeline(pipeline)) as child:
            yield child
    else:
        with pipeline.load() as loaded:
            yield loaded


def _is_installed(method: type) -> bool:
    """Tell whether another process can import the class, as it cannot one made in a notebook."""
    packages = {entry.module.partition(".")[0] for entry in entry_points(group="anonkit")}
    return method.__module__.partition(".")[0] in packages and "<" not in method.__qualname__
