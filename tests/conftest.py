import pytest
from hypothesis import HealthCheck, settings

import anonkit
from anonkit import defaults

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=30,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def no_key_from_the_environment(monkeypatch):
    monkeypatch.delenv("ANONKIT_KEY", raising=False)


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
