import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonkit.audio import Recording
from anonkit.audio.level import CEILING, AutomaticGain, limit, speech_level


@given(length=st.integers(1, 5000), gain=st.floats(0.01, 100))
def test_no_peak_passes_the_limiter(length, gain):
    samples = (gain * np.random.default_rng(length).laplace(size=length)).astype(np.float32)
    assert np.abs(limit(samples, 16000)).max() <= CEILING * 1.0001


def test_the_limiter_leaves_the_rest_alone():
    samples = np.full(16000, 0.1, np.float32)
    samples[8000] = 5
    np.testing.assert_array_equal(limit(samples, 16000)[:7500], samples[:7500])


def test_long_silences_do_not_count_toward_the_level(speech):
    padded = Recording.from_array(np.pad(speech, 60 * 16000), 16000)
    assert padded.level == pytest.approx(Recording.from_array(speech, 16000).level, abs=1)


def levels_after_gain(*parts):
    """Return the level of each part's speech, once they have passed through in a row."""
    gain = AutomaticGain(16000, 640)
    blocks = [part[: len(part) // 640 * 640].astype(np.float32).reshape(-1, 640) for part in parts]
    return [speech_level(np.array([gain(block).var() for block in each])) for each in blocks]


@pytest.mark.parametrize("scale", [0.02, 1, 4])
def test_live_speech_of_any_level_reaches_the_target(speech, scale):
    assert levels_after_gain(speech * scale) == [pytest.approx(-20, abs=3)]


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_a_minute_without_speech_leaves_the_gain_alone(speech, noise):
    pause = np.random.default_rng(0).normal(0, noise, 60 * 16000)
    *_, during, after = levels_after_gain(speech, pause[:16000], pause, speech[:32000])
    assert (during or -99) < -50 and after == pytest.approx(-20, abs=3)


@pytest.mark.parametrize(("first", "second"), [(1, 0.03), (0.03, 1)])
def test_the_gain_follows_another_speaker(speech, first, second):
    parts = speech * first, speech[:80000] * second, speech * second
    assert levels_after_gain(*parts)[-1] == pytest.approx(-20, abs=3)


def test_a_bang_does_not_turn_speech_down(speech):
    bang = np.eye(1, 640)[0] * 1e6
    assert levels_after_gain(speech, bang, speech[:32000])[-1] == pytest.approx(-20, abs=3)
