import numpy as np
import pytest

from anonkit_evaluators.distinctiveness import (
    Distinctiveness,
    diagonal_dominance,
    similarity_matrix,
)


def test_distinctiveness_collapses_when_voices_do():
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(8), 5)
    noise = rng.normal(size=(40, 30))
    distinct, merged = (
        diagonal_dominance(similarity_matrix(vectors, labels), np.ones((1, 8)))[0]
        for vectors in (noise + 5 * rng.normal(size=(8, 30))[labels], noise)
    )
    assert distinct > 0.9
    assert merged < 0.1


@pytest.mark.download
def test_mcadams_costs_distinctiveness(study, demo, measure):
    original, mcadams = (study(method, tests=demo.tests[:8]) for method in (None, "mcadams"))
    assert measure(Distinctiveness, original) == {"distinctiveness": 0}
    assert measure(Distinctiveness, mcadams)["distinctiveness"] != 0
