"""The options that every neural method has. Importing this does not import torch."""

from pathlib import Path
from typing import Self

from pydantic import Field

from anonkit import AnonkitError, Options

LONG_SPEECH_NOTICE = (
    "At this setting, a minute of one person's speech can be enough for an attacker who has a "
    "sample of their voice. `--method diffanon --preset private` hides long speech far better, "
    "but loses more words."
)
"""See the benchmark's column for ten pooled utterances."""


class NeuralOptions(Options):
    checkpoint: Path | None = Field(
        default=None, description="Weights from `anonkit train`, in place of the shipped ones."
    )
    vocoder: Path | None = Field(
        default=None,
        description="Weights from `anonkit train vocoder`, in place of the shipped ones.",
    )
    device: str = Field(default="cpu", description="Where to run: cpu, cuda or cuda:N.")

    def refuse(self, *names: str) -> None:
        """Raise if any of these options was changed, since the checkpoint cannot follow it."""
        for name in sorted(self.model_dump(exclude_defaults=True).keys() & set(names)):
            flag = name.replace("_", "-")
            raise AnonkitError(f"{self.checkpoint} has no use for --{flag}: leave it out")

    def with_defaults(self, **defaults: float) -> Self:
        """Change the options that were not given, for a checkpoint that has defaults of its own."""
        unset = defaults.keys() - self.model_fields_set
        return self.model_copy(update={name: defaults[name] for name in unset})
