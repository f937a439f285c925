import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonkit.audio import Recording
from anonkit.audio.level import CEILING, limit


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
