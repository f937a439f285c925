"""Conformance tests that every method must pass."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, ClassVar
from unittest import SkipTest, TestCase

import numpy as np
from typer.main import get_command

from anonkit import defaults
from anonkit.audio import read_audio
from anonkit.audio.level import frame_powers, speech_level
from anonkit.check import copies
from anonkit.cli.main import app
from anonkit.cli.method_flags import flag_clashes
from anonkit.errors import AnonkitError
from anonkit.evaluation import RATE
from anonkit.interfaces import Anonymizer, Options, Samples
from anonkit.pipeline.loading import load_method
from anonkit.pipeline.pipeline import Pipeline

KEYS = "a key for repeatable tests", "another key for repeatable tests"

_TOLERANCE = 1e-3
"""Threads and graphics cards may add numbers in another order."""


class MethodTests:
    """Subclass it under a name that starts with `Test` and set `method`; pytest does the rest.

    Audio goes through the real pipeline, which raises on a wrong length or an invalid number.
    """

    method: ClassVar[type[Anonymizer[Any]]]
    options: ClassVar[Options | None] = None
    """None tests the default options."""
    has_many_voices: ClassVar[bool] = True
    """False for a method that has only one voice."""

    @classmethod
    def load(cls) -> Anonymizer[Any]:
        return load_method(cls.method, cls.options or cls.method.options_class())

    @classmethod
    @cache
    def loaded(cls) -> Anonymizer[Any]:
        return cls.load()

    def anonymize(self, samples: Samples, key: str = KEYS[0], rate: int = RATE) -> Samples:
        return _anonymize(self.loaded(), samples, key, rate)

    @property
    def speech(self) -> Samples:
        return read_audio(defaults.SAMPLE, RATE)[: 3 * RATE]

    def test_it_is_described(self) -> None:
        assert self.method.__doc__, "`anonkit list` shows the first line of the docstring"
        for name, field in self.method.options_class.model_fields.items():
            assert field.description, f"the option {name} has no description for --help"

    def test_its_options_clash_with_nothing(self) -> None:
        clashes = flag_clashes(get_command(app), self.method)
        assert not clashes, f"rename the option: {clashes[0]}"

    def test_any_length_is_kept(self) -> None:
        rate = self.method.sample_rate
        speech = read_audio(defaults.SAMPLE, rate)[rate // 2 :]
        for length in (rate // 100 + 1, rate // 20, rate - 1, rate + 321):
            output = self.anonymize(speech[:length], rate=rate)
            assert len(output) == length, f"{length} samples became {len(output)}"

    def test_speech_stays_audible(self) -> None:
        assert self.anonymize(self.speech).std() > self.speech.std() / 4, "the output is silent"

    def test_silence_stays_silent(self) -> None:
        pause = np.zeros(2 * RATE, np.float32)
        output = self.anonymize(np.concatenate([self.speech, pause]))
        assert output[-RATE:].std() < output[: -len(pause)].std() / 10, (
            "a pause was filled with sound"
        )

    def test_sound_that_is_not_speech_is_handled(self) -> None:
        hiss = np.random.default_rng(0).normal(0, 1e-4, RATE // 2).astype(np.float32)
        click = np.eye(1, RATE // 2, RATE // 4, dtype=np.float32)[0]
        for samples in (hiss, click, np.sign(self.speech[:RATE])):
            assert len(self.anonymize(samples)) == len(samples)

    def test_a_key_repeats_the_output(self) -> None:
        again = _anonymize(self.load(), self.speech, KEYS[0], RATE)
        assert _same(again, self.anonymize(self.speech)), "draw random numbers from `rng` alone"

    def test_another_key_gives_another_voice(self) -> None:
        same = _same(*(self.anonymize(self.speech, key) for key in KEYS))
        assert not (same and self.has_many_voices), "pick the voice with `rng`"

    def test_threads_do_not_disturb_each_other(self) -> None:
        clips = np.array_split(self.speech, 3)
        keys = [KEYS[number % 2] for number in range(len(clips))]
        alone = list(map(self.anonymize, clips, keys))
        with ThreadPoolExecutor(len(clips)) as pool:
            together = list(pool.map(self.anonymize, clips, keys))
        assert all(map(_same, alone, together)), "keep nothing of one call on `self`"

    def test_no_original_audio_gets_through(self) -> None:
        for key in KEYS:
            _require_no_copy(self.anonymize(self.speech, key), self.speech)

    def stream(self, samples: Samples, key: str = KEYS[0], blocks: int = 1) -> Samples:
        """Return the live output. For a method without `stream`, check its error and skip."""
        with Pipeline(self.loaded(), voices="one", key=key) as pipeline:
            if self.method.stream is Anonymizer.stream:
                with TestCase().assertRaisesRegex(AnonkitError, "cannot work on live audio"):
                    pipeline.stream(RATE)
                raise SkipTest("the method has no stream")
            stream = pipeline.stream(RATE)
        output = [*map(stream.process, np.array_split(samples, blocks)), stream.flush()]
        assert not stream.problems, next(iter(stream.problems))
        return np.concatenate(output)

    def test_a_stream_keeps_speech_and_pauses_in_place(self) -> None:
        pause = np.random.default_rng(0).normal(0, 1e-4, RATE).astype(np.float32)
        samples = np.concatenate([pause, self.speech, pause])
        output = self.stream(samples)
        level = speech_level(frame_powers(output[None])) or -np.inf
        assert -30 < level < -10, f"speech leaves at {level:.0f} dBFS, and should be near -20"
        assert output[-RATE // 2 :].std() < output.std() / 10, "a pause was filled with sound"
        new, old = (
            np.sqrt(each.reshape(-1, RATE // 100).std(axis=1)) for each in (output, samples)
        )
        lag = 10 * (
            np.correlate(new - new.mean(), old - old.mean(), "full").argmax() - len(old) + 1
        )
        assert abs(lag) <= 30, f"the stream's `delay` is off by {lag} ms"

    def test_a_stream_depends_on_its_input_and_key_alone(self) -> None:
        first, other = (self.stream(self.speech, key) for key in KEYS)
        again = self.stream(self.speech, blocks=37)
        assert _same(first, again), "keep state in the stream, and draw from `rng` alone"
        assert not (_same(first, other) and self.has_many_voices), "pick the voice with `rng`"

    def test_no_original_audio_gets_through_a_stream(self) -> None:
        _require_no_copy(self.stream(self.speech), self.speech)


def _require_no_copy(output: Samples, source: Samples) -> None:
    found = copies.merge(copies.matches([output], [copies.Sketch([source])]), copies.COPY)
    assert not found, f"the original can be heard from {found[0].start:.1f} s on"


def _anonymize(method: Anonymizer[Any], samples: Samples, key: str, rate: int) -> Samples:
    with Pipeline(method, voices="one", key=key) as pipeline:
        return pipeline.anonymize(samples, rate)


def _same(first: Samples, second: Samples) -> bool:
    return bool(np.abs(first - second).max() < _TOLERANCE)
