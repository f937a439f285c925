"""Command-line flags made from the options classes of the installed methods."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from functools import cached_property
from inspect import Parameter, Signature
from pathlib import PurePath
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Union, get_args, get_origin

import typer
from typer.core import TyperCommand
from typer.main import get_command

from anonkit.cli.output import summary

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from anonkit.interfaces import Anonymizer

_GIVEN = "anonkit.method_flags"
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


class MethodCommand(TyperCommand):
    """A command that also takes each method's flags. Pass its context to `load_method`."""

    def get_params(self, ctx: Any) -> list[Any]:
        return [*super().get_params(ctx), *self._method_params]

    @cached_property
    def _method_params(self) -> list[Any]:
        """Collect values as text, for the chosen method's options class to judge."""
        taken = {name for param in self.params for name in param.opts}
        switches: dict[str, bool] = {}
        for method in _methods():
            for name, field in method.options_class.model_fields.items():
                if flag(name) not in taken:
                    switches.setdefault(name, field.annotation is bool)

        def holder() -> None: ...

        parameters = [_parameter(name, switch) for name, switch in switches.items()]
        holder.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        app = typer.Typer(add_completion=False)
        app.command()(holder)
        return list(get_command(app).params)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        for method in _methods():
            with formatter.section(f"--method {method.name}"):
                formatter.write_text(summary(method))
                if fields := method.options_class.model_fields:
                    formatter.write_dl([_help_row(name, field) for name, field in fields.items()])
        super().format_epilog(ctx, formatter)


def load_method(context: typer.Context, name: str) -> Callable[[], Anonymizer[Any]]:
    """Check the flags given for a method at once, and return what does the slow loading."""
    from anonkit.guard import start
    from anonkit.registry import plugins
    from anonkit.settings import validate

    method = plugins().find("method", name)
    options = validate(method.options_class, given_flags(context), name, flag)
    return lambda: start(method, options)


def given_flags(context: typer.Context) -> dict[str, object]:
    """Return the values of the method flags that were given, by option name."""
    return dict(context.meta.get(_GIVEN, {}))


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _methods() -> list[type[Anonymizer[Any]]]:
    from anonkit.registry import plugins

    return list(plugins().classes["method"].values())


def _spelling(name: str, switch: bool) -> str:
    return f"{flag(name)}/{flag(f'no_{name}')}" if switch else flag(name)


def _parameter(name: str, switch: bool) -> Parameter:
    def keep(context: typer.Context, value: object) -> None:
        if value is not None:
            context.meta.setdefault(_GIVEN, {})[name] = value

    option = typer.Option(
        None, _spelling(name, switch), hidden=True, expose_value=False, callback=keep
    )
    kind = bool | None if switch else str | None
    return Parameter(f"method_{name}", Parameter.KEYWORD_ONLY, default=option, annotation=kind)


def _help_row(name: str, field: FieldInfo) -> tuple[str, str]:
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
    switch = field.annotation is bool
    usage = _spelling(name, switch) + ("" if switch else f" <{_placeholder(field.annotation)}>")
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
    return str(getattr(kind, "__name__", "value"))
