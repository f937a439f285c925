"""Options that several evaluators share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from anonkit import Options

if TYPE_CHECKING:
    from collections.abc import Sequence

    from anonkit.evaluation import Clip, Study

WAV2VEC2 = "facebook/wav2vec2-base-960h"


class Thinned(Options):
    every: int = Field(1, ge=1, description="Measure every n-th trial utterance.")

    def clips(self, study: Study) -> Sequence[Clip]:
        return study.data.tests[:: self.every]
