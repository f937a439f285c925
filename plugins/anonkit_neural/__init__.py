"""What the neural methods share: the compact model, the vocoder, weights files and training."""

from typing import Any

import anonkit
from anonkit_neural.vocoder.trainer import VocoderTrainer


@anonkit.hookimpl
def anonkit_trainers() -> list[type[anonkit.Trainer[Any]]]:
    return [VocoderTrainer]
