"""Removing local paths and secrets from what a report publishes."""

import os
import re
from collections.abc import Mapping
from pathlib import PurePath, PureWindowsPath
from typing import Any, get_args

from pydantic import BaseModel, SecretBytes, SecretStr
from pydantic_core import to_jsonable_python

HIDDEN = "(hidden)"

_SECRET_NAME = re.compile(r"(token|secret|password|credentials?|[_-]key|apikey)$", re.IGNORECASE)
_URL = re.compile(r"\b[a-z][a-z0-9+]+://\S+", re.IGNORECASE)
_FOLDERS = re.compile(
    r"""(?:^|(?<=[\s=:,"'(\[])|(?<=-\w))    # at the start of a word or a value
    (?:[A-Za-z]:|~\w*|\.\.?)?[/\\]+(?=\S)   # the root
    (?:[^/\\:;\n]+(?<!\s)(?<!\s["'])(?<!\s-\w)[/\\]+)+  # folders, with spaces, up to the next path
    (?=[^\s/\\])""",
    re.VERBOSE,
)
_WORD = re.compile(r"""[^\s=:,;"'()\[\]]+""")


def public_text(text: str) -> str:
    """Hide each URL, and shorten each path to its last part.

    A relative path counts as one only if it exists, since hub ids have the same form.
    """
    text = _FOLDERS.sub("", _URL.sub(HIDDEN, _without_folders(text)))
    return _WORD.sub(lambda word: _without_folders(word[0]), text)


def public_value(value: Any) -> Any:
    """Return JSON data in which every string has passed through `public_text`."""
    if isinstance(value, PurePath):
        return value.name
    if isinstance(value, str):
        return public_text(value)
    if isinstance(value, Mapping):
        return {
            public_text(str(key)): HIDDEN if _is_secret(str(key), item) else public_value(item)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple | set | frozenset):
        return [public_value(item) for item in value]
    return to_jsonable_python(value, fallback=lambda _: HIDDEN, bytes_mode="base64")


def public_options(options_class: type[BaseModel], values: Mapping[str, Any]) -> dict[str, Any]:
    """Like `public_value`, and also hide fields that are `SecretStr` or have `repr=False`."""
    public: dict[str, Any] = public_value(values)
    for name, field in options_class.model_fields.items():
        types = [t for t in (field.annotation, *get_args(field.annotation)) if isinstance(t, type)]
        for key in values.keys() & {name, field.alias or name}:
            value = values[key]
            if value is not None and (not field.repr or {SecretStr, SecretBytes} & {*types}):
                public[key] = HIDDEN
            for kind in types if public[key] != HIDDEN else ():
                if issubclass(kind, PurePath) and isinstance(value, str):
                    public[key] = PureWindowsPath(value).name
                elif issubclass(kind, BaseModel) and isinstance(value, Mapping):
                    public[key] = public_options(kind, value)
    return public


def _is_secret(name: str, value: object) -> bool:
    return isinstance(value, str) and bool(_SECRET_NAME.search(name))


def _without_folders(text: str) -> str:
    # Unlike Path.exists, this does not raise on a very long string.
    is_path = re.search(r"[^/\\\s]", text) and re.search(r"[/\\]", text) and os.path.lexists(text)
    return PureWindowsPath(text).name if is_path else text
