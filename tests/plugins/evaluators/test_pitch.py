import numpy as np
import pytest

from anonkit_evaluators.pitch import Pitch, correlation_2022, pitch_track, voiced_correlation


def test_pitch_is_tracked_in_hertz():
    tone = np.sign(np.sin(2 * np.pi * 200 * np.arange(8000) / 16000 + 0.1)).astype(np.float32)
    assert np.median(pitch_track(tone)) == pytest.approx(200, abs=2)


def test_the_2022_correlation_rewards_voicing_alone_and_the_voiced_one_does_not():
    voiced = np.arange(300) % 100 < 60
    melody = 10 * np.sin(np.arange(300) / 3)
    original, inverted = (150 + melody) * voiced, (150 - melody) * voiced
    assert correlation_2022(original, np.roll(1.5 * original, 7)) == pytest.approx(1)
    assert voiced_correlation(original, 1.5 * original) == pytest.approx(1)
    assert correlation_2022(original, inverted) > 0.9
    assert voiced_correlation(original, inverted) < -0.99
    assert (
        correlation_2022(original, 0 * original) == voiced_correlation(original, 0 * original) == 0
    )


@pytest.mark.slow
def test_mcadams_costs_pitch(study, demo, measure):
    original, mcadams = (study(method, tests=demo.tests[:8]) for method in (None, "mcadams"))
    assert measure(Pitch, original) == pytest.approx({"pitch.voiced": 1, "pitch.2022": 1})
    assert 0.4 < measure(Pitch, mcadams)["pitch.voiced"] < 1
