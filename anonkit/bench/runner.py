"""Running a protocol: check everything, then measure each system with each evaluator."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

from anonkit.bench.context import BenchContext
from anonkit.bench.datasets import Prepared, prepare
from anonkit.bench.protocol import Protocol
from anonkit.bench.provenance import describe_run
from anonkit.bench.results import Comparison, Part, Results, Row
from anonkit.bench.statistics import estimate
from anonkit.bench.study import CachedStudy
from anonkit.bench.systems import System, load_systems
from anonkit.errors import AnonkitError
from anonkit.evaluation import Evaluation, Evaluator, Gap, NotRun, Record
from anonkit.registry import plugins
from anonkit.utils.options import validate

SYNTHETIC = (
    "The demo corpus is synthetic speech (Kokoro-82M). Its figures show how the benchmark works, "
    "not how well a method protects real speakers."
)


class _Timed(Record):
    evaluation: Evaluation
    seconds: float


class Benchmark:
    """Construction checks the options, the data and the models, and does no long work."""

    def __init__(
        self,
        protocol: Protocol,
        workshop: BenchContext,
        key: str | None = None,
        device: str = "cpu",
    ) -> None:
        self._start = time.monotonic()
        self.protocol, self.workshop, self._device = protocol, workshop, device
        if not protocol.evaluators:
            raise AnonkitError("the protocol names no evaluators")
        classes = [plugins().find("evaluator", name) for name in protocol.evaluators]
        options = [validate(c.options_class, protocol.evaluators[c.name], c.name) for c in classes]
        self.data = prepare(protocol, workshop)
        self.systems = load_systems(protocol, key, workshop)
        self._identities = {
            (data.digest, system): system.identity(data.dataset)
            for data in self.data
            for system in self.systems
        }
        workshop.announce("Loading the judges; the first run downloads them")
        self.evaluators: list[Evaluator[Any]] = [
            cls(own, device) for cls, own in zip(classes, options, strict=True)
        ]
        self.warnings = [SYNTHETIC] if any(data.is_demo for data in self.data) else []
        self.warnings += [warning for each in self.evaluators for warning in each.warnings]

    def run(self) -> Results:
        comparisons = tuple(map(self._compare, self.data))
        seconds = time.monotonic() - self._start
        return Results(
            warnings=tuple(self.warnings),
            comparisons=comparisons,
            provenance=describe_run(
                self.protocol, self.evaluators, seconds, self.workshop.workers, self._device
            ),
        )

    def _compare(self, data: Prepared) -> Comparison:
        measured = {
            system: [self._evaluate(data, system, evaluator) for evaluator in self.evaluators]
            for system in self.systems
        }
        dataset = data.dataset
        parts = {
            "enrolment": dataset.enrolment,
            "trial": dataset.tests,
            "attacker training": dataset.training,
            "emotion": dataset.emotional,
        }
        return Comparison(
            dataset=dataset.name,
            digest=data.digest[:16],
            synthetic=data.is_demo,
            parts=tuple(
                Part(
                    name=name,
                    speakers=len({clip.speaker for clip in clips}),
                    clips=len(clips),
                    minutes=round(sum(clip.seconds for clip in clips) / 60, 1),
                )
                for name, clips in parts.items()
                if clips
            ),
            trials=len(dataset.trials),
            notes=(*data.notes, *self._shared_encoders()),
            rows=tuple(_rows(measured)),
        )

    def _evaluate(self, data: Prepared, system: System, evaluator: Evaluator[Any]) -> _Timed:
        def compute() -> _Timed:
            self.workshop.announce(f"{data.dataset.name}, {system.info.name}: {evaluator.name}")
            study = CachedStudy(system, data.dataset, self.protocol, self.workshop)
            start = time.monotonic()
            try:
                evaluation = evaluator.evaluate(study)
            except NotRun as reason:
                gaps = (Gap(measure=each, reason=str(reason)) for each in evaluator.headlines)
                evaluation = Evaluation(gaps=tuple(gaps))
            return _Timed(evaluation=evaluation, seconds=time.monotonic() - start)

        identity = (
            (evaluator.name, evaluator.version, evaluator.options, evaluator.judges),
            (data.digest, self._identities[data.digest, system]),
            (self.protocol.resamples, self.protocol.seed),
        )
        return self.workshop.cache.record(identity, _Timed, compute)

    def _shared_encoders(self) -> Iterator[str]:
        for evaluator in self.evaluators:
            for judge in evaluator.judges:
                infos = [system.info for system in self.systems]
                if methods := {str(i.method) for i in infos if judge.encoder in i.encoders}:
                    yield (
                        f"The {evaluator.name} judge '{judge.name}' is not independent of "
                        f"{', '.join(sorted(methods))}: both use {judge.encoder}."
                    )


def _rows(measured: Mapping[System, list[_Timed]]) -> Iterator[Row]:
    figures = {
        system.info.name: {f.measure.key: f for each in timed for f in each.evaluation.figures}
        for system, timed in measured.items()
    }
    for system, timed in measured.items():
        others = {name: theirs for name, theirs in figures.items() if name != system.info.name}
        evaluations = [each.evaluation for each in timed]
        yield Row(
            system=system.info,
            estimates=tuple(
                estimate(figure, {name: o[key] for name, o in others.items() if key in o})
                for key, figure in figures[system.info.name].items()
            ),
            gaps=tuple(gap for each in evaluations for gap in each.gaps),
            series=tuple(series for each in evaluations for series in each.series),
            notes=tuple(note for each in evaluations for note in each.notes),
            seconds=round(sum(each.seconds for each in timed), 1),
        )
