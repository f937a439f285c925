"""Turning flags, keyword arguments and YAML into a plugin's options."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from anonkit.errors import AnonkitError
from anonkit.utils.files import read_text

ModelT = TypeVar("ModelT", bound=BaseModel)

MAX_DEPTH = 32
_MAX_CHARACTERS = 1_000_000
_MAX_VALUES = 10_000
_MAX_PROBLEMS_SHOWN = 5


def shorten(text: str, width: int = 80) -> str:
    """Return `text` on one line of at most `width` characters."""
    text = " ".join(text.split())
    return text if len(text) <= width else f"{text[: width - 3]}..."


def validate(
    options_class: type[ModelT],
    values: Mapping[str, object],
    owner: str,
    spell: Callable[[str], str] = str,
) -> ModelT:
    """Build options, or raise an error that starts with `owner` and names each bad value.

    `spell` turns an option's name into the form that the user typed, such as a flag.
    """
    try:
        return options_class.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:_MAX_PROBLEMS_SHOWN]:
            name = shorten(spell(".".join(map(str, problem["loc"]))))
            reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            if not problem["loc"]:
                problems.append(reason)
            elif problem["type"] == "extra_forbidden":
                problems.append(f"{name} is not one of its options")
            elif problem["type"] == "missing":
                problems.append(f"{name} is required")
            else:
                problems.append(f"{name} {shorten(str(problem['input']), 200)}: {reason}")
        raise AnonkitError(f"{owner}: {'; '.join(problems)}") from None


def read_options(options_class: type[ModelT], path: Path) -> ModelT:
    """Build options from the keys of a YAML file."""
    values = parse_yaml(read_text(path), str(path))
    if not isinstance(values, dict):
        raise AnonkitError(f"{path}: expected lines of the form 'option: value'")
    return validate(options_class, values, str(path))


def parse_yaml(text: str, source: str, *, as_strings: bool = False) -> Any:
    """Parse YAML that may be untrusted. Any error is one line that starts with `source`.

    It refuses repeated keys, deep nesting, and text that is too large once aliases are expanded.
    `as_strings` ignores tags such as SpeechBrain's `!new:`, and leaves every scalar a string.
    """
    if len(text) > _MAX_CHARACTERS:
        raise AnonkitError(f"{source}: the YAML is longer than {_MAX_CHARACTERS:,} characters")
    text = text.expandtabs()
    try:
        _check_limits(text)
        return yaml.load(text, yaml.BaseLoader if as_strings else _UniqueKeyLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line = f", line {mark.line + 1}" if mark and "\n" in text else ""
        raise AnonkitError(f"{source}{line}: {shorten(str(error.problem), 200)}") from None
    except yaml.YAMLError:
        raise AnonkitError(f"{source}: holds characters that YAML does not allow") from None
    except (ValueError, LookupError, AttributeError, OverflowError) as error:
        # PyYAML lets these through for values such as 2027-13-01 and `!!bool maybe`.
        raise AnonkitError(f"{source}: invalid YAML value: {shorten(str(error))}") from None


def _check_limits(text: str) -> None:
    """Measure the document with its aliases expanded, without building it or recursing."""
    values = characters = 0
    anchors: dict[str | None, tuple[int, int, int]] = {}  # values, characters, levels
    stack: list[tuple[str | None, int, int]] = []  # anchor, and the totals where it began
    deepest = [0]  # for the document and each open collection
    for event in yaml.parse(text, yaml.SafeLoader):
        size, problem = (0, 0, 0), None
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append((event.anchor, values, characters))
            deepest.append(0)
            size = 1, 0, 0
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, first_value, first_character), levels = stack.pop(), deepest.pop() + 1
            anchors[anchor] = values - first_value, characters - first_character, levels
            size = 0, 0, levels
        elif isinstance(event, yaml.ScalarEvent):
            size = anchors[event.anchor] = 1, len(event.value), 0
        elif isinstance(event, yaml.AliasEvent):
            size = anchors.get(event.anchor, size)
            if event.anchor not in anchors:
                problem = f"the alias *{event.anchor} is undefined, or refers to itself"
        values, characters = values + size[0], characters + size[1]
        deepest[-1] = max(deepest[-1], size[2])
        if len(stack) + size[2] > MAX_DEPTH:
            problem = f"the YAML is nested more than {MAX_DEPTH} levels deep"
        elif values > _MAX_VALUES or characters > _MAX_CHARACTERS:
            problem = (
                f"with its aliases expanded, the YAML has more than {_MAX_VALUES:,} values "
                f"or {_MAX_CHARACTERS:,} characters"
            )
        if problem:
            raise yaml.MarkedYAMLError(None, None, problem, event.start_mark)  # type: ignore[arg-type]


class _UniqueKeyLoader(yaml.SafeLoader):
    """Refuses a repeated key, where PyYAML would silently keep the last value."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
            seen.add(str(key.value))
        return node
