"""Running one evaluator as `anonkit bench` would, on a small part of the demo corpus."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from anonkit.bench.cache import Cache
from anonkit.bench.context import BenchContext
from anonkit.bench.datasets import prepare
from anonkit.bench.protocol import Limits, Protocol, SystemSpec
from anonkit.bench.study import CachedStudy
from anonkit.bench.systems import load_systems
from anonkit.evaluation import Evaluator
from anonkit.testing.methods import KEYS
from anonkit.utils.options import validate

_RESAMPLES = 100


def evaluate(
    evaluator: type[Evaluator[Any]], method: str | None = None, /, **options: object
) -> dict[str, float]:
    """Return the figures by key, for an installed method or by default for the original speech.

    Fails if the evaluator's figures would not make a table.
    """
    protocol = Protocol.model_validate(
        {
            "systems": [SystemSpec(method=method)] if method else [],
            "limits": Limits(trials_per_speaker=1),
            "resamples": _RESAMPLES,
        }
    )
    loaded = evaluator(validate(evaluator.options_class, options, evaluator.name))
    with TemporaryDirectory() as folder:
        context = BenchContext(Cache(Path(folder)))
        system = load_systems(protocol, KEYS[0], context)[-1]
        data = prepare(protocol, context)[0].dataset
        result = loaded.evaluate(CachedStudy(system, data, protocol, context))
    keys = [each.measure.key for each in result.figures] + [gap.measure.key for gap in result.gaps]
    assert len(set(keys)) == len(keys), f"two figures share a key: {keys}"
    for headline in evaluator.headlines:
        assert headline.key in keys, f"the headline '{headline.key}' is neither a figure nor a gap"
    for figure in result.figures:
        assert len(figure.draws) == _RESAMPLES + 1, (
            f"'{figure.measure.key}' needs a value for each draw of study.resample"
        )
    return {figure.measure.key: figure.draws[0] for figure in result.figures}
