import json
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d

import anonkit
from anonkit.check.streams import sample_levels
from anonkit.defaults import DEMO
from anonkit.errors import ModelUnavailable
from anonkit.registry import plugins

RATE = 16000
read_cached = cache(anonkit.read_audio)


def modulated(samples):
    return np.ptp(sample_levels(samples)) > 10


class EnergyVad(anonkit.VoiceActivityDetector):
    """Speech is sound whose level varies."""

    name = "energy"

    def detect(self, samples):
        return (sample_levels(samples) > -50) & modulated(samples[: len(samples) // 320 * 320])


class SpectrumEmbedder(anonkit.SpeakerEmbedder):
    name = "spectrum"

    def embed(self, samples):
        frames = np.resize(samples, (len(samples) // 256 + 1, 256)) * np.hanning(256)
        return np.diff(np.log(np.abs(np.fft.rfft(frames)).mean(axis=0) + 1e-9), 2)


class SourceOptions(anonkit.Options):
    source: str = ""


@pytest.fixture
def fake_models(monkeypatch):
    """Put stand-ins that need no weights in the place of the default models.

    Set the result's `language` to change what is detected, and add to `unavailable` to make a
    recognizer fail to load. `calls` lists each recognizer that ran, with its language.
    """
    state = SimpleNamespace(language="en", unavailable=set(), calls=set())

    class Multilingual(anonkit.Recognizer):
        """Each second of modulated sound is a word."""

        name, options_class, languages = "whisper", SourceOptions, frozenset({"en", "fr"})

        def __init__(self, options, device="cpu"):
            super().__init__(options, device)
            self.label = options.source or self.name
            if self.label in state.unavailable:
                raise ModelUnavailable("the hub is unreachable")

        def transcribe(self, samples, language=None):
            state.calls.add((self.name, language))
            seconds = samples[: len(samples) // RATE * RATE].reshape(-1, RATE)
            words = [
                anonkit.Word(f"Word{n},", n, n + 1) for n, x in enumerate(seconds) if modulated(x)
            ]
            return anonkit.Transcript(tuple(words), language or state.language)

        def detect_language(self, samples):
            return state.language, 1.0

    class English(Multilingual):
        name, languages = "wav2vec2", frozenset({"en"})

    for kind, name, cls in (
        ("vad", "silero", EnergyVad),
        ("embedder", "campplus", SpectrumEmbedder),
        ("recognizer", "whisper", Multilingual),
        ("recognizer", "wav2vec2", English),
    ):
        monkeypatch.setitem(plugins().classes[kind], name, cls)
    monkeypatch.setattr("anonkit.check.calibration.read_audio", read_cached)
    return state


@pytest.fixture
def check(command, fake_models):
    """Run `check` with the stand-ins, and return its status and its findings by name."""

    def run(*arguments):
        result = command("check", *arguments, "--json")
        return result.status, {each["name"]: each for each in json.loads(result.out)["findings"]}

    return run


@pytest.fixture(scope="session")
def say():
    """Return sentences of one demo voice, end to end."""

    def read(voice, *numbers):
        paths = (DEMO / "audio" / f"{voice}-trial{number}.opus" for number in numbers)
        return np.concatenate([read_cached(path, RATE) for path in paths])

    return read


@pytest.fixture(scope="session")
def talk(say):
    """About nine seconds of one voice."""
    return say("af_heart", 0, 1, 2, 3)


@pytest.fixture(scope="session")
def other_talk(say, talk):
    """Another voice, as long as `talk`."""
    return np.resize(say("am_puck", 0, 1, 2, 3), len(talk))


@pytest.fixture(scope="session")
def scramble():
    """Return a stand-in for a method: noise that keeps only the loudness."""

    def convert(samples):
        envelope = np.sqrt(uniform_filter1d(samples.astype(float) ** 2, 160).clip(0) + 1e-7)
        noise = np.random.default_rng(0).uniform(-1.7, 1.7, len(samples))
        return (envelope * noise).astype(np.float32)

    return convert


@pytest.fixture(scope="session")
def changed(scramble, talk):
    return scramble(talk)


@pytest.fixture
def put_tracks(tmp_path):
    """Write a Matroska file with one mono track for each array."""
    import av

    def put(name, *tracks):
        with av.open(tmp_path / name, "w") as container:
            streams = [container.add_stream("pcm_f32le", RATE, layout="mono") for _ in tracks]
            for stream, samples in zip(streams, tracks, strict=True):
                frame = av.AudioFrame.from_ndarray(np.float32(samples)[None], "flt", "mono")
                frame.rate, frame.pts = RATE, 0
                container.mux([*stream.encode(frame), *stream.encode(None)])

    return put
