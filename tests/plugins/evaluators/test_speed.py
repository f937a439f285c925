import pytest

from anonkit_evaluators.speed import Speed


@pytest.mark.slow
def test_mcadams_is_faster_than_real_time(study, demo, measure):
    mcadams = study("mcadams", tests=demo.tests[:8])
    assert 0 < measure(Speed, mcadams, utterances=2)["rtf"] < 1
