"""DiffAnon: voice replacement by diffusion, with guidance deciding how much prosody survives."""

from typing import Any

import anonkit
from anonkit_diffanon.method import DiffAnon
from anonkit_diffanon.trainer import DiffAnonTrainer


@anonkit.hookimpl
def anonkit_anonymizers() -> list[type[anonkit.Anonymizer[Any]]]:
    return [DiffAnon]


@anonkit.hookimpl
def anonkit_trainers() -> list[type[anonkit.Trainer[Any]]]:
    return [DiffAnonTrainer]
