"""Command-line flags made from the options classes of the installed methods."""

from __future__ import annotations

from enum import Enum
from functools import cached_property
from inspect import Parameter, Signature
from itertools import takewhile
from pathlib import PurePath
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, get_args, get_origin

import typer
from typer.core import TyperCommand
from typer.main import get_command

from anonkit.cli.output import note, summary
from anonkit.errors import AnonkitError

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from anonkit.interfaces import Anonymizer

_META_KEY = "anonkit.method_flags"
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


class MethodCommand(TyperCommand):
    """A command that also takes each method's flags. Pass its context to `method_options`."""

    def get_params(self, ctx: Any) -> list[Any]:
        return [*super().get_params(ctx), *self._method_params]

    def clashes(self, method: type[Anonymizer[Any]]) -> list[str]:
        """Explain each option of a method that cannot have the flag of its own name."""
        return [
            f"{flag(name)} is taken by {owner}, so {method.name}'s option {name} is {flag(key)}"
            for name, (key, owner) in self._keys(method).items()
            if owner
        ]

    def _keys(self, method: type[Anonymizer[Any]]) -> dict[str, tuple[str, str | None]]:
        """Return the name that each option goes by, and who has its own name if that differs.

        Methods share a flag, unless it is a switch for one and takes a value for the other.
        """
        taken = {"--help": "anonkit"}
        taken |= {each: "anonkit" for p in self.params for each in (*p.opts, *p.secondary_opts)}
        earlier = takewhile(lambda other: other is not method, _methods())
        uses: dict[str, tuple[str, str, bool]] = {}
        for other in earlier:
            for name, field in other.options_class.model_fields.items():
                for each in _spellings(name, _is_switch(field)):
                    uses.setdefault(each, (other.name, name, _is_switch(field)))
        keys = {}
        for name, field in method.options_class.model_fields.items():
            spec = name, _is_switch(field)
            owners = {each: use[0] for each, use in uses.items() if use[1:] != spec} | taken
            owner = next(filter(None, map(owners.get, _spellings(*spec))), None)
            keys[name] = f"{method.name.replace('-', '_')}_{name}" if owner else name, owner
        return keys

    @cached_property
    def _method_params(self) -> list[Any]:
        """Collect values as text, for the chosen method's options class to validate."""
        switches = {
            key: _is_switch(method.options_class.model_fields[name])
            for method in _methods()
            for name, (key, _) in self._keys(method).items()
        }

        def placeholder() -> None: ...

        parameters = [_parameter(number, *each) for number, each in enumerate(switches.items())]
        placeholder.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        app = typer.Typer(add_completion=False)
        app.command()(placeholder)
        return list(get_command(app).params)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        for method in _methods():
            with formatter.section(f"--method {method.name}"):
                formatter.write_text(summary(method))
                fields, keys = method.options_class.model_fields, self._keys(method)
                if fields:
                    formatter.write_dl([help_row(keys[name][0], fields[name]) for name in fields])
        super().format_epilog(ctx, formatter)

    def options_for(self, chosen: str, values: dict[str, object]) -> dict[str, object]:
        """Turn the values of flags into the chosen method's options, and warn of its clashes."""
        method = next((each for each in _methods() if each.name == chosen), None)
        if not method:
            return values
        for clash in self.clashes(method):
            note(f"warning: {clash}")
        names = {key: name for name, (key, _) in self._keys(method).items()}
        if wrong := (values.keys() - names.keys()) & set(names.values()):
            raise AnonkitError(f"{chosen}: {flag(min(wrong))} is not one of its options")
        return {names.get(key, key): value for key, value in values.items()}


def method_options(context: typer.Context) -> dict[str, object]:
    """Return the values of the method flags that were given, by option name."""
    assert isinstance(context.command, MethodCommand)
    return context.command.options_for(context.params["method"], context.meta.get(_META_KEY, {}))


def flag_clashes(root: Any, method: type[Anonymizer[Any]]) -> list[str]:
    """Return a method's clashes, given the group of all commands."""
    commands = [each for each in root.commands.values() if isinstance(each, MethodCommand)]
    return [clash for command in commands for clash in command.clashes(method)]


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _methods() -> list[type[Anonymizer[Any]]]:
    from anonkit.registry import plugins

    return list(plugins().classes["method"].values())


def _is_switch(field: FieldInfo) -> bool:
    return field.annotation is bool


def _spellings(name: str, switch: bool) -> list[str]:
    return [flag(name), flag(f"no_{name}")] if switch else [flag(name)]


def _parameter(number: int, name: str, switch: bool) -> Parameter:
    def store(context: typer.Context, value: object) -> None:
        if value is not None:
            context.meta.setdefault(_META_KEY, {})[name] = value

    option = typer.Option(
        None, "/".join(_spellings(name, switch)), hidden=True, expose_value=False, callback=store
    )
    kind = bool | None if switch else str | None
    return Parameter(f"method_{number}", Parameter.KEYWORD_ONLY, default=option, annotation=kind)


def help_row(name: str, field: FieldInfo) -> tuple[str, str]:
    facts = [
        f"{words} {getattr(constraint, bound)}"
        for constraint in field.metadata
        for bound, words in _BOUNDS.items()
        if getattr(constraint, bound, None) is not None
    ]
    if field.is_required():
        facts.append("required")
    elif (default := field.get_default(call_default_factory=True)) is not None:
        facts.append(f"default: {getattr(default, 'value', default)}")
    switch = _is_switch(field)
    value = "" if switch else f" <{_placeholder(field.annotation)}>"
    usage = "/".join(_spellings(name, switch)) + value
    details = f"[{'; '.join(facts)}]" if facts else ""
    return usage, f"{field.description or ''}  {details}".strip()


def _placeholder(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return "|".join(map(str, arguments))
    if origin is Annotated:
        return _placeholder(arguments[0])
    if origin in (Union, UnionType):
        return "|".join(_placeholder(member) for member in arguments if member is not NoneType)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return "|".join(str(member.value) for member in kind)
    if isinstance(kind, type) and issubclass(kind, PurePath):
        return "path"
    return str(getattr(kind, "__name__", "value")).lower()
