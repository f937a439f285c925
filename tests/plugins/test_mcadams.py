import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import anonkit
from anonkit_mcadams.poles import find_poles
from anonkit_mcadams.transform import McAdamsStream, mcadams

EPSILON = float(np.finfo(np.float32).eps)


def burg(frame, order):
    polynomial, forward, backward = np.ones(1), frame, frame
    for _ in range(order):
        forward, backward = forward[1:], backward[:-1]
        reflection = -2 * (forward @ backward) / (forward @ forward + backward @ backward)
        polynomial = np.r_[polynomial, 0] + reflection * np.r_[0, polynomial[::-1]]
        forward, backward = forward + reflection * backward, backward + reflection * forward
    return polynomial


def frame_by_frame(samples, alpha):
    """The challenge's algorithm, which pads nothing and so fades at both ends."""
    window = np.sqrt(np.hanning(320) * 160 / np.hanning(320).sum())
    signal, made = samples.astype(float) + EPSILON, np.zeros(len(samples))
    for start in range(0, len(signal) - 319, 160):
        frame = signal[start : start + 320] * window
        old = burg(frame + EPSILON, 20)
        poles = [
            abs(p) * np.exp(1j * np.sign(p.imag) * abs(np.angle(p)) ** alpha) if p.imag else p
            for p in np.roots(old)
        ]
        residual = lfilter(old, 1, frame)
        made[start : start + 320] += lfilter([1], np.poly(poles).real, residual) * window
    return made


@pytest.mark.parametrize("alpha", [0.5, 0.7, 0.9])
def test_it_matches_the_plain_version(speech, alpha):
    expected = frame_by_frame(speech, alpha)[160:-320]
    made = mcadams(speech, alpha)[160:-320]
    np.testing.assert_allclose(made, expected, atol=1e-5 * np.abs(expected).max())


@given(length=st.integers(1, 2000))
def test_both_ends_are_kept(speech, length):
    samples = speech[8000:][:length]
    np.testing.assert_allclose(mcadams(samples, 1.0), samples, rtol=0.01, atol=1e-4)


@pytest.mark.parametrize("roots", [[0] * 20, [0.9] * 4 + [-0.5] * 16, np.linspace(-0.9, 0.9, 20)])
def test_awkward_polynomials_are_solved(roots):
    polynomial = np.poly(roots)
    np.testing.assert_allclose(np.poly(find_poles(polynomial[None])[:, 0]), polynomial, atol=1e-4)


@pytest.mark.parametrize("shape", [np.sin, lambda x: np.sign(np.sin(x)), np.ones_like])
@pytest.mark.parametrize("hertz", [50, 440, 1000])
def test_tones_and_offsets_are_neither_refused_nor_clipped(shape, hertz):
    tone = 0.1 * shape(2 * np.pi * hertz * np.arange(8000) / 16000)
    made = anonkit.anonymize(np.pad(tone, 4000), 16000, "mcadams", alpha_min=0.7, alpha_max=0.7)
    assert 0 < np.abs(made).max() < 0.9


@pytest.mark.parametrize("spacing", [50, 8000])
def test_clicks_in_silence_are_not_taken_for_a_leak(speech, spacing):
    clicks = 0.01 * (np.arange(16000) % spacing == 25)
    assert anonkit.anonymize(np.r_[clicks, speech[:16000]], 16000, "mcadams").any()


def test_a_stream_gives_the_files_output_up_to_a_gain(speech):
    stream, samples = McAdamsStream(0.7), speech[8000:24000]
    live = np.array([stream.process(block) for block in samples.reshape(-1, stream.block)])
    whole = np.pad(mcadams(samples, 0.7), (stream.delay, 0))[: len(samples)].reshape(live.shape)
    assert np.median([np.corrcoef(*pair)[0, 1] for pair in zip(live, whole, strict=True)]) > 0.999
