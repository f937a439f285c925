"""A protocol: which systems are measured, on what, and by which evaluators."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, PositiveInt, model_validator
from pydantic_core import to_jsonable_python

from anonkit.defaults import CONFIGS
from anonkit.errors import AnonkitError
from anonkit.interfaces import Options
from anonkit.registry import plugins
from anonkit.utils.options import MAX_DEPTH, parse_yaml, read_options, shorten, validate

BUILT_IN = {path.stem: path for path in sorted((CONFIGS / "protocols").glob("*.yaml"))}
_MAX_SWEEP = 1000


def _as_json(value: object) -> object:
    """Accept an empty YAML key, and the paths and tuples of a Python caller."""
    return to_jsonable_python(value or {}, fallback=str)


def _as_list(value: object) -> object:
    """Accept one path, or an empty YAML key, in place of a list."""
    return [value] if isinstance(value, str | Path) else value or []


Settings = Annotated[dict[str, JsonValue], BeforeValidator(_as_json)]
Sweep = Annotated[
    dict[str, Annotated[list[JsonValue], Field(min_length=1)]], BeforeValidator(_as_json)
]


class SystemSpec(Options):
    """A method with its options, or a folder of audio that another tool anonymized."""

    name: str | None = None
    method: str | None = None
    options: Settings = Field(default_factory=dict)
    sweep: Sweep = Field(default_factory=dict)
    folder: Path | None = None
    suffix: str = Field(
        default="", description="Use only the sets in `folder` whose names end with this."
    )

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: object) -> object:
        return {"method": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.method is None) == (self.folder is None):
            raise ValueError("a system needs either a method or a folder")
        if (self.folder and (self.options or self.sweep)) or (self.method and self.suffix):
            raise ValueError("options and sweep go with a method, and suffix with a folder")
        if math.prod(map(len, self.sweep.values())) > _MAX_SWEEP:
            raise ValueError(f"a sweep may have at most {_MAX_SWEEP} combinations")
        return self

    def variants(self) -> Iterator[dict[str, JsonValue]]:
        """Yield the options of each row."""
        for values in product(*self.sweep.values()):
            yield self.options | dict(zip(self.sweep, values, strict=True))


class Limits(Options):
    """How much speech is used. By default there is no limit."""

    trials_per_speaker: PositiveInt | None = None
    clips_per_emotion: PositiveInt | None = Field(default=None, description="For each speaker.")
    training_speakers: PositiveInt | None = None
    training_clips: PositiveInt | None = Field(default=None, description="For each speaker.")
    training_clip_seconds: float | None = Field(default=None, ge=1)


class Protocol(Options):
    format: Literal[1] = 1
    base: str = Field("standard", description="The built-in protocol that supplies missing keys.")
    data: Path | None = None
    train_data: Path | None = None
    emotion_data: Annotated[tuple[Path, ...], BeforeValidator(_as_list)] = ()
    splits: tuple[str, ...] = Field((), description="Measure only these, such as libri_dev.")
    systems: tuple[SystemSpec, ...] = ()
    evaluators: dict[str, Settings] = Field(default_factory=dict)
    limits: Limits = Limits()
    resamples: int = Field(1000, ge=100)
    seed: int = Field(
        0, ge=0, description="For trial lists, attackers and intervals; never voices."
    )


def load_protocol(name: str | Path) -> Protocol:
    """Load a built-in protocol or a file. Its data and folders are relative to the file."""
    path = BUILT_IN.get(str(name), Path(name))
    if not path.exists():
        raise AnonkitError(f"{name}: no such file, nor a built-in protocol ({', '.join(BUILT_IN)})")
    loaded = read_options(Protocol, path)
    if loaded.base not in BUILT_IN:
        raise AnonkitError(
            f"{path}: base must be one of {', '.join(BUILT_IN)}, not '{loaded.base}'"
        )

    def resolved(value: Any) -> Any:
        if isinstance(value, SystemSpec):
            return value.model_copy(update={"folder": resolved(value.folder)})
        if isinstance(value, tuple):
            return tuple(map(resolved, value))
        return path.parent / value.expanduser() if isinstance(value, Path) else value

    explicit = {key: resolved(getattr(loaded, key)) for key in loaded.model_fields_set}
    return read_options(Protocol, BUILT_IN[loaded.base]).model_copy(update=explicit)


def parse_system(system: str | Path | Mapping[str, object]) -> SystemSpec:
    """Read a folder, a protocol's entry, or a method as in `diffanon w_pro=0,0.5,1 steps=4`."""
    if isinstance(system, Mapping):
        return validate(SystemSpec, system, "system")
    if isinstance(system, Path):
        return SystemSpec(folder=system)
    method, *assignments = re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", system) or [system]
    looks_like_folder = re.search(r"[/\\]", method) or os.path.isdir(system)  # noqa: PTH112
    if method not in plugins().classes["method"] and looks_like_folder:
        return SystemSpec(folder=Path(system))
    sweep = dict(_assignment(assignment, "[{}]") for assignment in assignments)
    return validate(SystemSpec, {"method": method, "sweep": sweep}, shorten(system))


def override(protocol: Protocol, changes: Iterable[str] | Mapping[str, object]) -> Protocol:
    """Apply changes such as `seed=1`, `limits.training_clips=4`, `words.every=1`, `quality=off`."""
    values = protocol.model_dump()
    pairs = changes.items() if isinstance(changes, Mapping) else map(_assignment, changes)
    for key, value in pairs:
        *parents, last = key.split(".")
        if len(parents) >= MAX_DEPTH:
            raise AnonkitError(f"{shorten(key)}: is nested more than {MAX_DEPTH} levels deep")
        is_evaluator = key.partition(".")[0] not in values
        section = values["evaluators"] if is_evaluator else values
        for parent in parents:
            section = section.setdefault(parent, {})
            if not isinstance(section, dict):
                raise AnonkitError(f"{key}: {parent} has no options inside it")
        if not is_evaluator or parents:
            section[last] = deepcopy(value)
        elif value is not False:
            section[last] = section.get(last, {}) if value is True else deepcopy(value)
        elif section.pop(last, None) is None:
            raise AnonkitError(f"{key}: the protocol has no evaluator '{last}'")
    return validate(Protocol, values, "--set")


def _assignment(text: str, template: str = "{}") -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise AnonkitError(f"{shorten(text)}: expected NAME=VALUE, with the value as in YAML")
    return key, parse_yaml(template.format(value), shorten(text))
