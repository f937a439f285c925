from dataclasses import replace

import pytest

from anonkit.bench.cache import Cache
from anonkit.bench.context import BenchContext
from anonkit.bench.datasets import prepare
from anonkit.bench.protocol import Limits, Protocol
from anonkit.bench.study import CachedStudy
from anonkit.bench.systems import load_systems
from anonkit.evaluation import EmotionCorpus


@pytest.fixture(scope="session")
def context(tmp_path_factory):
    return BenchContext(Cache(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def demo(context):
    """The demo corpus, with two trials of each speaker."""
    return prepare(Protocol(limits=Limits(trials_per_speaker=2)), context)[0].dataset


@pytest.fixture(scope="session")
def study(demo, context):
    """Study the original or a method on the demo corpus, with some of its parts replaced."""

    def make(method=None, emotional=(), folds=None, **parts):
        if emotional:
            parts["emotion_corpora"] = [EmotionCorpus("acted", emotional, folds or {})]
        protocol = Protocol(systems=[method] if method else [], resamples=100)
        system = load_systems(protocol, "a key for repeatable tests", context)[-1]
        return CachedStudy(system, replace(demo, **parts), protocol, context)

    return make


@pytest.fixture
def measure():
    """Run an evaluator, and return its values by key."""

    def run(cls, study, **options):
        evaluation = cls(cls.options_class(**options)).evaluate(study)
        return {figure.measure.key: figure.draws[0] for figure in evaluation.figures}

    return run
