from itertools import count

import numpy as np
import pytest

import anonkit
from anonkit.registry import plugins
from anonkit.testing import MethodTests


@pytest.mark.slow
class TestDiffAnon(MethodTests):
    method = plugins().find("method", "diffanon")


@pytest.mark.slow
class TestEasy(MethodTests):
    method = plugins().find("method", "easy")


class TestMcAdams(MethodTests):
    method = plugins().find("method", "mcadams")


@pytest.mark.slow
class TestPitchShift(MethodTests):
    method = plugins().find("method", "pitch-shift")


def hiss(samples, rng):
    return samples * rng.normal(size=len(samples))


class Clashing(anonkit.Options):
    output: str = "here"


calls = count()


@pytest.mark.parametrize(
    ("test", "function", "attributes"),
    [
        ("it_is_described", hiss, {}),
        ("its_options_clash_with_nothing", hiss, {"options_class": Clashing}),
        ("any_length_is_kept", lambda x, rng: hiss(x, rng)[: len(x) // 2 * 2], {}),
        ("speech_stays_audible", lambda x, rng: 0 * x, {}),
        ("silence_stays_silent", lambda x, rng: rng.normal(size=len(x)), {}),
        ("sound_that_is_not_speech_is_handled", lambda x, rng: np.where(x, x[::-1], np.nan), {}),
        ("a_key_repeats_the_output", lambda x, rng: hiss(x, np.random.default_rng()), {}),
        ("another_key_gives_another_voice", lambda x, rng: x[::-1], {}),
        ("threads_do_not_disturb_each_other", lambda x, _: np.roll(x, next(calls) + 9), {}),
        ("no_original_audio_gets_through", lambda x, rng: np.roll(x, 4000) + hiss(x, rng) / 9, {}),
    ],
)
def test_each_test_catches_its_fault(make_method, test, function, attributes):
    suite = type("Suite", (MethodTests,), {"method": type(make_method(function, **attributes))})
    with pytest.raises((AssertionError, anonkit.AnonkitError)):
        getattr(suite(), f"test_{test}")()


@pytest.mark.parametrize(
    ("test", "function", "lag"),
    [
        ("a_stream_keeps_speech_and_pauses_in_place", hiss, 0),
        ("a_stream_keeps_speech_and_pauses_in_place", lambda x, rng: hiss(x, rng) / 9, None),
        ("a_stream_keeps_speech_and_pauses_in_place", lambda x, rng: x[1:], None),
        ("a_stream_depends_on_its_input_and_key_alone", lambda x, rng: x[::-1], None),
        ("a_stream_depends_on_its_input_and_key_alone", lambda x, _: np.roll(x, next(calls)), None),
        ("no_original_audio_gets_through_a_stream", lambda x, rng: x + hiss(x, rng) / 9, None),
    ],
)
def test_each_stream_test_catches_its_fault(make_streaming, test, function, lag):
    def run(method):
        getattr(type("Suite", (MethodTests,), {"method": type(method)})(), f"test_{test}")()

    run(make_streaming(hiss))
    with pytest.raises(AssertionError):
        run(make_streaming(function, lag=lag))
