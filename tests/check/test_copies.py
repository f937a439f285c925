import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anonkit
from anonkit.check import copies

RATE = 16000


def found(original, output, blocks=1):
    sketch = copies.Sketch(np.array_split(original, blocks))
    return copies.merge(copies.matches(np.array_split(output, blocks), [sketch]), copies.COPY)


@given(
    source=st.integers(0, 6 * RATE),
    at=st.integers(0, 6 * RATE),
    gain=st.sampled_from([0.02, 0.5, -1, 3]),
    blocks=st.integers(1, 9),
)
def test_two_seconds_are_found_wherever_they_are_put(talk, changed, source, at, gain, blocks):
    output = changed.copy()
    output[at : at + 2 * RATE] = gain * talk[source : source + 2 * RATE]
    matches = found(talk, output, blocks)
    assert sum(match.end - match.start for match in matches) > 0.5
    for match in matches:
        assert at / RATE - 0.7 < match.start < match.end < at / RATE + 2.7
        assert match.source - match.start == pytest.approx((source - at) / RATE, abs=0.002)


@pytest.mark.parametrize("method", ["mcadams", "pitch-shift"])
def test_a_weak_method_is_no_copy(talk, method):
    assert not found(talk, anonkit.anonymize(talk, RATE, method, key="a key for repeatable tests"))


def test_a_copy_is_found_far_from_its_source(talk):
    noise = np.random.default_rng(0).normal(0, 0.01, 300 * RATE).astype(np.float32)
    output = np.concatenate([noise[::-1][: 32 * RATE], talk[: 2 * RATE]])
    match = found(np.concatenate([noise, talk]), output, 20)[0]
    assert (match.start, match.source) == pytest.approx((32, 300), abs=0.6)


def test_silence_and_a_click_are_no_copies():
    click = np.eye(1, RATE, 5000, dtype=np.float32)[0]
    assert not found(click, click)
    assert not found(0 * click, 0 * click)
