"""The `command` method: another environment's program, run on batches of files."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, NewType

from pydantic import Field, field_validator

import anonkit
from anonkit.utils.files import file_digest

if TYPE_CHECKING:
    import numpy as np

Arguments = NewType("Arguments", tuple[str, ...])


class CommandOptions(anonkit.Options):
    program: Arguments = Field(
        repr=False,  # It may hold paths and tokens, so benchmark reports leave it out.
        description="A program and its arguments, quoted as for a shell, though none is used. It "
        "reads the WAV files in the folder {input}, and writes the same names to {output}. The "
        "file {seeds} gives each name the random seed of its voice.",
    )
    revision: str = Field(
        default="1",
        coerce_numbers_to_str=True,
        description="Change it when the program's libraries or weights change, so that earlier "
        "output is not reused. A change to a file among the arguments is always detected.",
    )

    @field_validator("program", mode="before")
    @classmethod
    def _to_list(cls, value: object) -> object:
        if isinstance(value, list) and not all(isinstance(each, str) for each in value):
            raise ValueError('in YAML, numbers, "{input}" and the like need quotes')
        return _split(value) if isinstance(value, str) else value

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


def _split(command: str) -> list[str]:
    """Split as a POSIX shell does, except that the backslashes of a Windows path are kept."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt" or re.search(r"""\b[A-Za-z]:\\|[^\s"']\\\w""", command):
        lexer.escape = ""
    return list(lexer)


def _digest(arguments: list[str]) -> str:
    """Hash the files among the arguments, including those given as `--weights=FILE`."""
    names = (part for each in arguments for part in (each, each.partition("=")[2]))
    # Unlike Path.is_file, this does not raise on a very long argument.
    return file_digest(*map(Path, filter(os.path.isfile, names)))[:16]


@anonkit.hookimpl
def anonkit_anonymizers() -> list[type[Command]]:
    return [Command]
