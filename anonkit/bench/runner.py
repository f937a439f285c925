"""Running a protocol: check everything, then measure each system with each evaluator."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from anonkit.bench.context import BenchContext
from anonkit.bench.datasets import PreparedData, prepare
from anonkit.bench.protocol import Protocol
from anonkit.bench.provenance import describe_run
from anonkit.bench.results import Comparison, Part, Results, Row
from anonkit.bench.sanitize import public_value
from anonkit.bench.statistics import estimate
from anonkit.bench.study import CachedStudy
from anonkit.bench.systems import System, load_systems
from anonkit.errors import AnonkitError
from anonkit.evaluation import Evaluation, Evaluator, Gap, NotRun, Record
from anonkit.pipeline.digest import code_digest, value_digest
from anonkit.registry import plugins
from anonkit.utils.files import file_digest
from anonkit.utils.options import validate

SYNTHETIC = (
    "The demo corpus is synthetic speech (Kokoro-82M). Its figures show how the benchmark works, "
    "not how well a method protects real speakers."
)
_STUDY_SOURCES = "statistics.py", "study.py", "systems.py"


class _TimedEvaluation(Record):
    evaluation: Evaluation
    seconds: float


class BenchmarkRunner:
    """The constructor checks the options, the data and the models, and does no long work."""

    def __init__(
        self,
        protocol: Protocol,
        context: BenchContext,
        key: str | Path | None = None,
        device: str = "cpu",
    ) -> None:
        self._start = time.monotonic()
        self.protocol, self.context, self._device = protocol, context, device
        if not protocol.evaluators:
            raise AnonkitError("the protocol names no evaluators")
        classes = [plugins().find("evaluator", name) for name in protocol.evaluators]
        options = [validate(c.options_class, protocol.evaluators[c.name], c.name) for c in classes]
        self.data = prepare(protocol, context)
        self.systems = load_systems(protocol, key, context)
        self._system_keys = {
            (data.digest, system): system.cache_key(data.dataset)
            for data in self.data
            for system in self.systems
        }
        context.log("Loading the judges; the first run downloads them")
        self.evaluators: list[Evaluator[Any]] = [
            cls(each, device) for cls, each in zip(classes, options, strict=True)
        ]
        # An evaluator's figures depend on its own code, and on the `Study` that it works through.
        study = file_digest(*(Path(__file__).with_name(name) for name in _STUDY_SOURCES))
        self._code = {cls.name: code_digest(cls) + study for cls in classes}
        self.warnings = [SYNTHETIC] if any(data.is_demo for data in self.data) else []
        self.warnings += [warning for each in self.evaluators for warning in each.warnings]

    def run(self) -> Results:
        comparisons = tuple(map(self._compare, self.data))
        seconds = time.monotonic() - self._start
        results = Results(
            warnings=tuple(self.warnings),
            comparisons=comparisons,
            provenance=describe_run(
                self.protocol, self.evaluators, seconds, self.context.workers, self._device
            ),
        )
        # A plugin may put a path in any text: a judge's name, a warning, a reason.
        return Results.model_validate(public_value(results.model_dump()))

    def _compare(self, data: PreparedData) -> Comparison:
        measured = {
            system: [self._evaluate(data, system, evaluator) for evaluator in self.evaluators]
            for system in self.systems
        }
        dataset = data.dataset
        parts = {
            "enrolment": dataset.enrolment,
            "trial": dataset.tests,
            "attacker training": dataset.training,
        }
        for corpus in (corpora := dataset.emotion_corpora):
            parts[f"emotion ({corpus.name})" if len(corpora) > 1 else "emotion"] = corpus.clips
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

    def _evaluate(
        self, data: PreparedData, system: System, evaluator: Evaluator[Any]
    ) -> _TimedEvaluation:
        code = self._code[evaluator.name]

        def compute() -> _TimedEvaluation:
            self.context.log(f"{data.dataset.name}, {system.info.name}: {evaluator.name}")
            study = CachedStudy(system, data.dataset, self.protocol, self.context, code)
            start = time.monotonic()
            try:
                evaluation = evaluator.evaluate(study)
            except NotRun as reason:
                gaps = (Gap.of(each, reason) for each in evaluator.headlines)
                evaluation = Evaluation(gaps=tuple(gaps))
            return _TimedEvaluation(evaluation=evaluation, seconds=time.monotonic() - start)

        key = (
            (evaluator.name, evaluator.version, code, evaluator.judges),
            value_digest(evaluator.options),
            (data.digest, self._system_keys[data.digest, system]),
            (self.protocol.resamples, self.protocol.seed),
        )
        return self.context.cache.record(key, _TimedEvaluation, compute)

    def _shared_encoders(self) -> Iterator[str]:
        for evaluator in self.evaluators:
            for judge in evaluator.judges:
                infos = [system.info for system in self.systems]
                if methods := {str(i.method) for i in infos if judge.encoder in i.encoders}:
                    yield (
                        f"The {evaluator.name} judge '{judge.name}' is not independent of "
                        f"{', '.join(sorted(methods))}: both use {judge.encoder}."
                    )


def _rows(measured: Mapping[System, list[_TimedEvaluation]]) -> Iterator[Row]:
    figures = {
        system.info.name: {f.measure.key: f for each in timed for f in each.evaluation.figures}
        for system, timed in measured.items()
    }
    for system, timed in measured.items():
        others = {name: other for name, other in figures.items() if name != system.info.name}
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
