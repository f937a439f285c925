"""A protocol: which systems are measured, on what, and by which evaluators."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BeforeValidator, Field, JsonValue, PositiveInt, model_validator

from anonkit.defaults import CONFIGS
from anonkit.errors import AnonkitError
from anonkit.interfaces import Options
from anonkit.utils.options import read_options, validate

BUILT_IN = {path.stem: path for path in sorted((CONFIGS / "protocols").glob("*.yaml"))}

Settings = Annotated[dict[str, JsonValue], BeforeValidator(lambda value: value or {})]


class SystemSpec(Options):
    """A method with its options, or a folder of audio that another tool anonymized."""

    name: str | None = None
    method: str | None = None
    options: Settings = Field(default_factory=dict)
    sweep: dict[str, Annotated[list[JsonValue], Field(min_length=1)]] = Field(default_factory=dict)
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
        return self

    def variants(self) -> Iterator[tuple[str, dict[str, JsonValue]]]:
        """Yield the name and the options of each row."""
        for values in product(*self.sweep.values()):
            swept = dict(zip(self.sweep, values, strict=True))
            options = self.options | swept
            shown = (f"{key}={value}" for key, value in (swept if self.name else options).items())
            stem = self.method or self.suffix.strip("_") or Path(self.folder or "").resolve().name
            yield " ".join([self.name or stem, *map(without_folders, shown)]), options


class Limits(Options):
    """How much speech is used. A limit that is not set lets everything in."""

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
    emotion_data: Path | None = None
    splits: tuple[str, ...] = Field((), description="Measure only these, such as libri_dev.")
    systems: tuple[SystemSpec, ...] = ()
    evaluators: dict[str, Settings] = Field(default_factory=dict)
    limits: Limits = Limits()
    resamples: int = Field(1000, ge=100)
    seed: int = Field(
        0, ge=0, description="For trial lists, attackers and intervals; never voices."
    )


def load_protocol(name: str) -> Protocol:
    """Load a built-in protocol or a file. Its data and folders are relative to the file."""
    path = BUILT_IN.get(name, Path(name))
    if not path.exists():
        raise AnonkitError(f"{name}: no such file, nor a built-in protocol ({', '.join(BUILT_IN)})")
    own = read_options(Protocol, path)
    if own.base not in BUILT_IN:
        raise AnonkitError(f"{path}: base must be one of {', '.join(BUILT_IN)}, not '{own.base}'")

    def anchored(value: Any) -> Any:
        if isinstance(value, SystemSpec):
            return value.model_copy(update={"folder": anchored(value.folder)})
        if isinstance(value, tuple):
            return tuple(map(anchored, value))
        return path.parent / value.expanduser() if isinstance(value, Path) else value

    given = {key: anchored(getattr(own, key)) for key in own.model_fields_set}
    return read_options(Protocol, BUILT_IN[own.base]).model_copy(update=given)


def parse_system(text: str) -> SystemSpec:
    """Read a folder, or a method as in `diffanon`, `diffanon w_pro=0,0.5,1 steps=4`."""
    from anonkit.registry import plugins

    method, *assignments = text.split() or [text]
    if method not in plugins().classes["method"] and (Path(text).is_dir() or "/" in method):
        return SystemSpec(folder=Path(text))
    sweep = dict(_assignment(assignment, "[{}]") for assignment in assignments)
    return validate(SystemSpec, {"method": method, "sweep": sweep}, text)


def override(protocol: Protocol, assignments: Sequence[str]) -> Protocol:
    """Apply `seed=1`, `limits.training_clips=4`, `words.every=1`, or `quality=off`."""
    values = protocol.model_dump()
    for assignment in assignments:
        key, value = _assignment(assignment, "{}")
        *parents, last = key.split(".")
        is_evaluator = key.partition(".")[0] not in values
        section = values["evaluators"] if is_evaluator else values
        for parent in parents:
            section = section.setdefault(parent, {})
            if not isinstance(section, dict):
                raise AnonkitError(f"{assignment}: {parent} has no options inside it")
        if not is_evaluator or parents:
            section[last] = value
        elif value is not False:
            section[last] = section.get(last, {}) if value is True else value
        elif section.pop(last, None) is None:
            raise AnonkitError(f"{assignment}: the protocol has no evaluator '{last}'")
    return validate(Protocol, values, "--set")


def _assignment(text: str, template: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    try:
        if key and equals:
            return key, yaml.safe_load(template.format(value))
    except yaml.YAMLError:
        pass
    raise AnonkitError(f"{text}: expected NAME=VALUE, with the value written as in YAML")


def without_folders(text: str) -> str:
    """Shorten an absolute path to its last part, so that a published report names no machine."""
    head, slash, _ = text.partition("/")
    is_absolute = slash and (not head or head[-1] in "=:~")
    return head.rstrip("~") + Path(text).name if is_absolute else text
