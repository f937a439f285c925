"""EASY: a codec that takes speech apart into speaker, words and emotion, and swaps the speaker."""

from typing import Any

import anonkit
from anonkit_easy.method import Easy
from anonkit_easy.options import Codes, EasyOptions
from anonkit_easy.trainer import EasyTrainer

__all__ = ["Codes", "Easy", "EasyOptions"]


@anonkit.hookimpl
def anonkit_anonymizers() -> list[type[anonkit.Anonymizer[Any]]]:
    return [Easy]


@anonkit.hookimpl
def anonkit_trainers() -> list[type[anonkit.Trainer[Any]]]:
    return [EasyTrainer]
