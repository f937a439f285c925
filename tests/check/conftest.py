from functools import cache

import numpy as np
import pytest

import anonkit
from anonkit.bench.datasets import DEMO
from anonkit.check.streams import louder, runs
from anonkit.interfaces import Listener
from anonkit.registry import plugins
from anonkit_listening import ListenerOptions, StandardListener

read_once = cache(anonkit.read_audio)


class Ear(Listener):
    """Needs no model: speech is sound, a voice is a spectrum, and a word is a burst of sound."""

    name = "standard"
    options_class = ListenerOptions

    def speech(self, samples):
        return louder(samples, 0.003)

    def voice(self, samples):
        frames = np.resize(samples, (len(samples) // 256 + 1, 256)) * np.hanning(256)
        return np.diff(np.log(np.abs(np.fft.rfft(frames)).mean(axis=0) + 1e-9), 2)

    def words(self, samples):
        return [f"WORD{start // 16000}" for start, _ in runs(self.speech(samples))]


@pytest.fixture
def ear(monkeypatch):
    """Put the stand-in behind the commands."""
    monkeypatch.setitem(plugins().classes["listener"], "standard", Ear)
    monkeypatch.setattr("anonkit.check.scale.read_audio", read_once)
    return Ear(ListenerOptions())


@pytest.fixture(scope="session")
def listener():
    return StandardListener(ListenerOptions(speaker_model="builtin", recognizer="none"))


@pytest.fixture(scope="session")
def say():
    """Return sentences of one demo voice, end to end."""

    def read(voice, *numbers):
        paths = (DEMO / "audio" / f"{voice}-trial{number}.opus" for number in numbers)
        return np.concatenate([read_once(path, 16000) for path in paths])

    return read


@pytest.fixture(scope="session")
def talk(say):
    """About nine seconds of one voice."""
    return say("af_heart", 0, 1, 2, 3)


@pytest.fixture(scope="session")
def changed(talk):
    """`talk` in a pseudo-voice."""
    return anonkit.anonymize(talk, 16000, "diffanon", key="a key for repeatable tests")
