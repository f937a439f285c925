"""The whole method, with its default models."""

import logging
from pathlib import Path

import numpy as np
import pytest

import anonkit
from anonkit import Samples
from anonkit.testing import MethodTests
from anonkit_respeak import Respeak, RespeakOptions
from anonkit_respeak.donor import Donor
from anonkit_respeak.donor_files import find_donor
from anonkit_respeak.timeline import OVERRUN, RATE, find_phrases
from anonkit_respeak.transcription import transcribe_phrases
from anonkit_respeak.voice import Voice

pytestmark = [pytest.mark.download, pytest.mark.slow]

FIRST, SECOND = "The garden was full of yellow flowers.", "Nobody came to the station."


@pytest.fixture(scope="module")
def voice() -> Voice:
    return Voice(Donor(find_donor("en_US-ljspeech-medium").path), shift=1, pace=1)


@pytest.fixture(scope="module")
def two_phrases(voice: Voice) -> Samples:
    """They start at 1 s and 6 s, in faint hiss."""
    samples = np.random.default_rng(0).normal(0, 1e-3, 10 * RATE).astype(np.float32)
    for second, text in (1, FIRST), (6, SECOND):
        sound = voice.synthesize(text, 3 * RATE)
        samples[second * RATE :][: len(sound)] += sound
    return samples


class TestRespeak(MethodTests):
    method = Respeak

    def test_words_keep_their_place_and_leave_no_trace(
        self, two_phrases: Samples, capfd: pytest.CaptureFixture, caplog: pytest.LogCaptureFixture
    ) -> None:
        with caplog.at_level(logging.DEBUG):
            output = self.anonymize(two_phrases)
        assert "garden" not in caplog.text + "".join(capfd.readouterr())
        assert not [record for record in caplog.records if record.name.startswith("piper")]

        spans = find_phrases(anonkit.load_model("vad", margin=0).detect(output), 0.5)
        assert [span.start / RATE for span in spans] == pytest.approx([1, 6], abs=0.25)
        assert not output[: RATE // 2].any()
        assert not output[4 * RATE + OVERRUN : 11 * RATE // 2].any()
        recognizer = anonkit.load_model("recognizer", source=RespeakOptions().whisper)
        texts = transcribe_phrases(recognizer, output, spans)
        assert [text.lower().strip(" .,") for text in texts] == [
            text.lower().strip(".") for text in (FIRST, SECOND)
        ]

    def test_nothing_is_spoken_over_noise(self) -> None:
        hiss = np.random.default_rng(0).normal(0, 0.1, 5 * RATE)
        time = np.arange(len(hiss)) / RATE
        hum = sum(np.sin(2 * np.pi * 50 * k * time) / (10 * k) for k in range(1, 9))
        rumble = np.convolve(hiss, np.hanning(100) / 10, "same")
        for noise in hiss, hum, rumble, hiss * (time % 0.5 < 0.05):
            assert not self.anonymize(noise.astype(np.float32)).any()

    def test_the_source_s_loudness_contour_is_lost(self, two_phrases: Samples) -> None:
        def balance(samples: Samples) -> float:
            return float(samples[5 * RATE :].std() / samples[: 5 * RATE].std())

        fading = two_phrases * np.repeat(np.float32([1, 0.2]), 5 * RATE)
        assert balance(self.anonymize(fading)) > 3 * balance(fading)


def test_brackets_are_not_read_as_phonemes(voice: Voice) -> None:
    assert np.array_equal(
        voice.synthesize("a [[cat]] sat", 3 * RATE), voice.synthesize("a cat sat", 3 * RATE)
    )


def test_text_is_hurried_to_fit_or_else_left_out(voice: Voice) -> None:
    limit = len(voice.synthesize(FIRST, 20 * RATE)) * 3 // 4
    assert 0.9 * limit < len(voice.synthesize(FIRST, limit)) <= limit
    assert not len(voice.synthesize(FIRST, RATE // 4))
    assert not len(voice.synthesize(" ... ", RATE))


def test_a_drawn_voice_is_never_the_donor_s_own(voice: Voice) -> None:
    rng = np.random.default_rng(0)
    shifts = np.array([Voice.draw([voice.donor], rng).shift for _ in range(100)])
    assert shifts.min() < 1 < shifts.max()
    assert np.abs(shifts - 1).min() > 0.04


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"donors": "de_DE-thorsten-medium"}, "English Piper voice"),
        ({"donors": ""}, "English Piper voice"),
        ({"donors": "absent.onnx"}, "absent.onnx: no such file"),
        ({"donors": "broken.onnx"}, "broken.onnx: not a Piper voice"),
        ({"whisper": "tiniest"}, "neither a folder nor a hub id"),
        ({"whisper": "."}, "holds no config.json"),
        ({"whisper": "openai/absent"}, "openai/absent/config.json is not on disk"),
        ({"shortest_pause": 0}, "shortest_pause"),
    ],
)
def test_a_bad_option_is_named(
    options: dict[str, object], message: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    anonkit.load_model("recognizer", source=RespeakOptions().whisper)
    for name in RespeakOptions().donors.split(","):
        find_donor(name)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.chdir(tmp_path)
    for name in "broken.onnx", "broken.onnx.json":
        Path(name).write_text("{}")
    with pytest.raises(anonkit.AnonkitError, match=message):
        anonkit.Pipeline("respeak", **options)
