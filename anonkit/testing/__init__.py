"""Tests that plugin authors import. They need no data and no network."""

from anonkit.testing.evaluators import evaluate
from anonkit.testing.methods import MethodTests

__all__ = ["MethodTests", "evaluate"]
