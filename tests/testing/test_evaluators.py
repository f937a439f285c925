import numpy as np
import pytest

import anonkit
from anonkit.evaluation import Evaluation, Figure, Measure
from anonkit.testing import evaluate


def test_an_evaluator_must_resample():
    class Hasty(anonkit.Evaluator):
        name = "hasty"

        def evaluate(self, study):
            measure = Measure(key="one", label="One", better="higher")
            return Evaluation(figures=[Figure.of(measure, np.ones(1))])

    with pytest.raises(AssertionError, match="each draw"):
        evaluate(Hasty)
