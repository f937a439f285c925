"""Parts that the neural methods share: analysis, the vocoder, weights files and training."""

from typing import Any

import anonkit
from anonkit_neural.vocoder.recipe import VocoderTrainer


@anonkit.hookimpl
def anonkit_trainers() -> list[type[anonkit.Trainer[Any]]]:
    return [VocoderTrainer]
