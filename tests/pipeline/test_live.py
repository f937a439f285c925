from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import anonkit

KEY = "a key for repeatable tests"
RATES = [8000, 16000, 44100, 48000]


def start(method, rate=16000, **settings):
    lines = []
    return anonkit.Pipeline(method, **settings).stream(rate, report=lines.append), lines


def feed(stream, samples, cuts=()):
    return np.concatenate([*map(stream.process, np.split(samples, cuts)), stream.flush()])


@pytest.mark.parametrize("rate", RATES)
@settings(max_examples=8)
@given(length=st.integers(0, 9000), cuts=st.lists(st.integers(0, 50) | st.integers(0, 9000)))
def test_the_output_does_not_depend_on_the_cuts(speech, rate, length, cuts):
    samples, pipeline = speech[8000:][:length], anonkit.Pipeline("mcadams", voices="one")
    whole, cut = (feed(pipeline.stream(rate), samples, each) for each in ((), sorted(cuts)))
    assert len(whole) == length and whole.dtype == np.float32
    np.testing.assert_array_equal(whole, cut)


@pytest.mark.parametrize("rate", [*RATES, 11025])
@pytest.mark.parametrize(("block", "delay"), [(640, 1920), (100, 7)])
def test_the_delay_is_as_stated_and_nothing_drifts(make_streaming, rate, block, delay):
    stream, _ = start(make_streaming(lambda x, rng: x * x, block, delay), rate)
    samples = np.zeros(8 * rate, np.float32)
    samples[-rate:][:41] = -0.5 * np.hanning(41)
    parts, owed = [], [0]
    for piece in np.array_split(samples, 777):
        parts.append(stream.process(piece))
        owed.append(owed[-1] + len(piece) - len(parts[-1]))
    assert stream.delay - 0.003 < max(owed) / rate <= stream.delay
    assert abs(np.concatenate([*parts, stream.flush()]).argmax() - samples.argmin()) <= 1


@pytest.mark.parametrize(
    ("function", "lag", "cause"),
    [
        (lambda x, rng: x / 2, None, "original audio"),
        (lambda x, rng: -x, 0, "original audio"),
        (lambda x, rng: x[1:], None, "shape"),
        (lambda x, rng: x + np.nan, None, "not a number"),
        (lambda x, rng: 1 / 0, None, "ZeroDivisionError"),
    ],
)
def test_a_faulty_method_gives_silence_and_a_report(make_streaming, speech, function, lag, cause):
    stream, lines = start(make_streaming(function, lag=lag))
    output = feed(stream, speech[:48000])
    assert len(output) == 48000 and not output.any()
    assert len(lines) == 1 and cause in lines[0] and stream.problems


def test_after_an_error_the_output_stays_silent(make_streaming, speech):
    calls = count(-40)
    stream, lines = start(make_streaming(lambda x, rng: np.abs(x) + 0 / next(calls)))
    output = feed(stream, speech)
    assert output[:16000].any() and not output[24000:].any()
    assert stream.failed and "from now on" in lines[0]


@pytest.mark.parametrize("rate", [16000, 48000])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_invalid_input_silences_only_its_own_stretch(speech, rate, value):
    pipeline, samples = anonkit.Pipeline("mcadams", voices="one"), speech[:32000].copy()
    samples[10000:10100] = 0
    expected = feed(pipeline.stream(rate), samples)
    samples[10000:10100], expected[10000:10100] = value, 0
    with pytest.warns(UserWarning, match="not a number"):
        np.testing.assert_array_equal(feed(pipeline.stream(rate), samples), expected)


def test_a_loud_onset_is_limited_for_the_method_and_after_it(make_streaming, speech):
    peaks = []
    method = make_streaming(lambda x, rng: peaks.append(np.abs(x).max()) or 9 * np.abs(x))
    output = feed(start(method)[0], np.r_[speech / 50, speech * 2])
    assert max(peaks) < 0.81 and 0.5 < output.max() < 0.81


@pytest.mark.parametrize(
    ("settings", "first", "second", "same"),
    [
        ({}, {}, {}, False),
        ({}, {"speaker": "ann"}, {"speaker": "ann"}, True),
        ({"voices": "one"}, {}, {}, True),
        ({"key": KEY}, {}, {}, True),
        ({"key": KEY}, {"speaker": "ann"}, {"speaker": "bob"}, False),
        ({"key": KEY}, {"call_id": "1"}, {"call_id": "2"}, False),
        ({"key": KEY, "voices": "utterance"}, {}, {}, False),
    ],
)
def test_which_streams_share_a_voice(speech, settings, first, second, same):
    pipeline = anonkit.Pipeline("mcadams", **settings)
    outputs = [feed(pipeline.stream(16000, **each), speech[8000:9000]) for each in (first, second)]
    assert np.array_equal(*outputs) == same


def test_a_named_speaker_has_the_voice_of_their_files(make_method, make_streaming, speech):
    draws = []

    def draw(samples, rng):
        draws.append(rng.random())
        return np.abs(samples)

    anonkit.Pipeline(make_method(draw), voices="speaker", key=KEY).anonymize(speech, 16000, "ann")
    anonkit.Pipeline(make_streaming(draw), key=KEY).stream(16000, "ann")
    assert draws[0] == draws[1]


def test_misuse_gets_a_clear_error(make_method, make_streaming):
    with pytest.raises(anonkit.AnonkitError, match="toy cannot work on live audio"):
        start(make_method())
    with pytest.raises(anonkit.AnonkitError, match="sample rate 16 "):
        start(make_streaming(), 16)
    with pytest.raises(anonkit.AnonkitError, match="name of the stream's speaker"):
        start(make_streaming(), voices="speaker")
    stream, _ = start(make_streaming())
    with pytest.raises(anonkit.AnonkitError, match="one channel"):
        stream.process(np.zeros((9, 2)))
    stream.flush()
    with pytest.raises(anonkit.AnonkitError, match="flushed"):
        stream.process(np.zeros(9))
