"""The `command` method: another environment's program, run on batches of files."""

from __future__ import annotations

import hashlib
import os
import shlex
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, NewType

from pydantic import Field, field_validator

import anonkit

if TYPE_CHECKING:
    import numpy as np

Arguments = NewType("Arguments", tuple[str, ...])


class CommandOptions(anonkit.Options):
    program: Arguments = Field(
        description="A program and its arguments, quoted as for a shell, though none is used. It "
        "reads the WAV files in the folder {input}, and writes the same names to {output}. The "
        "file {seeds} gives each name a number to pick its voice with.",
    )
    revision: str = Field(
        default="1",
        coerce_numbers_to_str=True,
        description="Change it when the program's libraries or weights change, so that earlier "
        "output is not reused. Files among the arguments are watched anyway.",
    )

    @field_validator("program", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        if isinstance(value, list) and not all(isinstance(each, str) for each in value):
            raise ValueError('in YAML, numbers, "{input}" and the like need quotes')
        return shlex.split(value) if isinstance(value, str) else value

    @field_validator("program")
    @classmethod
    def _has_folders(cls, value: Arguments) -> Arguments:
        for name in ("{input}", "{output}"):
            if not any(name in argument for argument in value[1:]):
                raise ValueError(f"the arguments must include {name}")
        return value


class Command(anonkit.Anonymizer[CommandOptions]):
    """Runs a program of yours, such as a research system with its own torch."""

    name = "command"
    options_class = CommandOptions

    def __init__(self, options: CommandOptions) -> None:
        from anonkit.utils.batching import DynamicBatcher
        from anonkit_command.program import Program, Request

        super().__init__(options)
        first, *arguments = options.program
        # Not through Path, which would drop the ./ of ./convert.
        if not (executable := shutil.which(os.path.expanduser(first))):  # noqa: PTH111
            raise anonkit.AnonkitError(f"{first}: no such program, or it may not be executed")
        program = Program([executable, *arguments], self.sample_rate)
        self._convert: DynamicBatcher[Request, anonkit.Samples] = DynamicBatcher(
            program.run, max_wait=0.05
        )
        self._version = _digest([executable, *arguments])

    @property
    def version(self) -> str:
        return self._version

    def anonymize(self, samples: anonkit.Samples, rng: np.random.Generator) -> anonkit.Samples:
        from anonkit_command.program import Request

        return self._convert(Request(samples, int(rng.integers(2**63))))


def _digest(arguments: list[str]) -> str:
    """Name the content of the files among the arguments, `--weights=FILE` included."""
    total = hashlib.sha256()
    for name in (part for each in arguments for part in (each, each.partition("=")[2])):
        if os.path.isfile(name):  # noqa: PTH113, as Path's raises if an argument is very long
            with Path(name).open("rb") as file:
                total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()[:16]


@anonkit.hookimpl
def anonkit_anonymizers() -> list[type[Command]]:
    return [Command]
