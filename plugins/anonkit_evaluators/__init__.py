"""The benchmark's evaluators."""

from typing import Any

import anonkit
from anonkit.evaluation import Evaluator
from anonkit_evaluators.distinctiveness import Distinctiveness
from anonkit_evaluators.emotion import Emotion
from anonkit_evaluators.pitch import Pitch
from anonkit_evaluators.privacy.evaluator import Privacy
from anonkit_evaluators.quality import Quality
from anonkit_evaluators.speed import Speed
from anonkit_evaluators.words import Words


@anonkit.hookimpl
def anonkit_evaluators() -> list[type[Evaluator[Any]]]:
    return [Privacy, Words, Emotion, Pitch, Distinctiveness, Quality, Speed]
