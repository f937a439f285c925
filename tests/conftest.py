import os
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, settings

import anonkit
from anonkit import defaults
from anonkit.cli.main import invoke

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=30,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("download"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def no_key_from_the_environment(monkeypatch):
    monkeypatch.delenv("ANONKIT_KEY", raising=False)


@pytest.fixture(autouse=True)
def no_record_of_earlier_runs(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("ANONKIT_STATE", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session")
def sample_path():
    """The bundled sample: a few seconds of synthesized speech at 16 kHz."""
    return defaults.SAMPLE


@pytest.fixture(scope="session")
def sample_text(sample_path):
    """What is said in the bundled sample."""
    return sample_path.with_suffix(".txt").read_text().strip()


@pytest.fixture
def speech(sample_path):
    """The bundled sample as an array at 16 kHz."""
    return anonkit.read_audio(sample_path, 16000)


@pytest.fixture
def make_method():
    """Make a method out of a function of (samples, rng). By default it plays clips backwards."""

    def make(function=lambda samples, rng: samples[::-1], **attributes):
        members = {"name": "toy", "anonymize": staticmethod(function), **attributes}
        return type("Toy", (anonkit.Anonymizer,), members)(anonkit.Options())

    return make


@pytest.fixture
def make_streaming(make_method):
    """Make a method whose stream applies a function of (block, rng), and then lags by `lag`."""

    def make(function=lambda x, rng: np.abs(x), block=640, delay=1920, lag=None):
        class Toy(anonkit.Stream):
            def __init__(self, rng):
                self.block, self.delay, self.rng = block, delay, rng
                self.held = np.zeros(delay if lag is None else lag, np.float32)

            def process(self, samples):
                output = function(samples, self.rng)
                output, self.held = np.split(np.r_[self.held, output], [len(output)])
                return output

        return make_method(stream=staticmethod(Toy))

    return make


@pytest.fixture
def put_audio(tmp_path, speech):
    """Write audio under `tmp_path`, by default a second of speech that differs on each call."""
    starts = count(4000, 1000)

    def put(name, samples=None, rate=16000, **settings):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        samples = speech[next(starts) :][:16000] if samples is None else samples
        soundfile.write(path, samples, rate, **settings)
        return path

    return put


@pytest.fixture
def kaldi_dir(tmp_path, put_audio):
    """A Kaldi directory with two utterances by ann and one by bob."""
    for name in ("a1", "a2", "b1"):
        put_audio(f"data/audio/{name}.flac")
    tables = {
        "wav.scp": "a1 audio/a1.flac\na2 audio/a2.flac\nb1 audio/b1.flac\n",
        "utt2spk": "a1 ann\na2 ann\nb1 bob\n",
        "spk2gender": "ann f\nbob m\n",
        "text": "a1 GOOD DAY\na2 YES\nb1 NO\n",
        "utt2emo": "a1 hap\na2 neu\nb1 ang\n",
        "trials": "ann a2 target\nann b1 nontarget\n",
    }
    for name, text in tables.items():
        (tmp_path / "data" / name).write_text(text)
    return tmp_path / "data"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run `anonkit ARGUMENTS` in `tmp_path`, and return its `status`, `out` and `err`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = invoke([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def tones(make_method):
    """Make pipelines whose pseudo-voices are tones, each of its own pitch."""

    def hum(samples, rng):
        return np.sin(rng.integers(300, 2500) / 1000 * np.arange(len(samples)))

    return lambda **settings: anonkit.Pipeline(make_method(hum, longest_clip=3.0), **settings)


@pytest.fixture
def voice_at():
    """Return the pitch that prevails in a fifth of a second of audio at 16 kHz."""

    def pitch(samples, seconds):
        x = samples[round(seconds * 16000) :][:3200]
        loud = np.flatnonzero(np.abs(x[1:-1]) > x.std())
        return round(1000 * np.arccos(np.median((x[loud] + x[loud + 2]) / (2 * x[loud + 1]))))

    return pitch
