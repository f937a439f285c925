"""Turning flags, keyword arguments and YAML files into a plugin's options."""

from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from anonkit.errors import AnonkitError
from anonkit.interfaces import OptionsT
from anonkit.utils.files import read_text


def validate(
    options_class: type[OptionsT],
    values: Mapping[str, object],
    owner: str,
    spell: Callable[[str], str] = str,
) -> OptionsT:
    """Build options, or name each bad value the way `spell` writes it, after `owner`."""
    try:
        return options_class.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            name = spell(".".join(map(str, problem["loc"])))
            reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            if not problem["loc"]:
                problems.append(reason)
            elif problem["type"] == "extra_forbidden":
                problems.append(f"{name} is not one of its options")
            elif problem["type"] == "missing":
                problems.append(f"{name} is required")
            else:
                problems.append(f"{name} {problem['input']}: {reason}")
        raise AnonkitError(f"{owner}: {'; '.join(problems)}") from None


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, where PyYAML would silently keep the last value."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_options(options_class: type[OptionsT], path: Path) -> OptionsT:
    """Build options from the keys of a YAML file."""
    try:
        values = yaml.load(read_text(path).expandtabs(), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise AnonkitError(f"{path}{line}: {error.problem}") from None
    except yaml.YAMLError:
        raise AnonkitError(f"{path}: holds characters that YAML does not allow") from None
    if not isinstance(values, dict):
        raise AnonkitError(f"{path}: expected lines of the form 'option: value'")
    return validate(options_class, values, str(path))
