"""Options that several evaluators share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from anonkit import Options

if TYPE_CHECKING:
    from collections.abc import Sequence

    from anonkit.evaluation import Clip, Study

EMBEDDERS = (
    "campplus, ecapa, builtin, an .onnx file (on disk, or owner/repository/file on the hub), "
    "a .safetensors file from `anonkit train speaker-model`, speechbrain:FOLDER, or a plugin's"
)
BFLOAT16 = "Run the judge in bfloat16 if the CPU can: faster, and nearly the same."


class SubsetOptions(Options):
    every: int = Field(1, ge=1, description="Measure every n-th trial utterance.")

    def clips(self, study: Study) -> Sequence[Clip]:
        return study.data.tests[:: self.every]
