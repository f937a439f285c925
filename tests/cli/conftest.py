import pytest

from anonkit.registry import plugins


@pytest.fixture
def offer(monkeypatch):
    """Register a class of some kind for the length of a test."""
    return lambda kind, cls: monkeypatch.setitem(plugins().classes[kind], cls.name, cls)
