"""Using a model as a judge."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING, Any

import numpy as np

import anonkit
from anonkit.evaluation import Judge
from anonkit_models.runtime import has_bfloat16

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from anonkit import Samples
    from anonkit.evaluation import Array, Clip, Study
    from anonkit.interfaces import Model


def judge_of(model: Model[Any]) -> Judge:
    """The version also covers the model's options and code, which may be in any package."""
    identity = anonkit.code_digest(type(model)) + model.options.model_dump_json()
    version = f"{model.version}+{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    return Judge(name=model.label, version=version, encoder=model.encoder)


def with_precision(
    judge: Judge, function: Callable[[Samples], Array], bfloat16: bool
) -> tuple[Judge, Callable[[Samples], Array]]:
    """If asked, and the CPU can, run torch in bfloat16, under a judge's name that says so."""
    if not (bfloat16 and has_bfloat16()):
        return judge, function
    import torch

    def fast(samples: Samples) -> Array:
        with torch.autocast("cpu"):
            return function(samples)

    return judge.model_copy(update={"name": f"{judge.name} in bfloat16"}), fast


class SpeakerJudge:
    """A speaker embedder whose results the benchmark caches."""

    def __init__(self, embedder: anonkit.SpeakerEmbedder[Any]) -> None:
        self.embedder, self.judge = embedder, judge_of(embedder)

    def features(self, study: Study, clips: Sequence[Clip]) -> Array:
        return np.stack(study.measure(self.judge, self.embedder.features, clips))

    def embeddings(self, study: Study, clips: Sequence[Clip]) -> Array:
        return self.embedder.project(self.features(study, clips))
