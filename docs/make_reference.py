"""Print reference.md from the commands and from the options of anonkit's own plugins.

python docs/make_reference.py > docs/reference.md
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from pydantic_core import to_json
from typer.main import get_command

from anonkit.cli.main import app
from anonkit.cli.method_flags import help_row
from anonkit.cli.output import summary
from anonkit.registry import plugins

OWN = {path.name for path in (Path(__file__).parents[1] / "plugins").glob("anonkit_*")}
HEAD = """# Reference

`make_reference.py` writes this page from the code.
"""


def section(title: str, text: str, rows: Iterable[tuple[str, str]]) -> str:
    lines = [f"| `{name}` | {' '.join(meaning.split())} |" for name, meaning in escaped(rows)]
    table = "\n".join(["", "| Option | Meaning |", "|---|---|", *lines, ""]) if lines else ""
    return f"### `{title}`\n\n{text}\n{table}"


def escaped(rows: Iterable[tuple[str, str]]) -> Iterator[list[str]]:
    return ([cell.replace("|", r"\|") for cell in row] for row in rows)


def parameter_row(parameter: Any, kind: object) -> tuple[str, str]:
    names = sorted(parameter.opts, key=len) + parameter.secondary_opts
    facts = []
    if get_origin(kind) is Literal:
        facts.append(f"one of {', '.join(get_args(kind))}")
    if parameter.default:
        facts.append(f"default: {parameter.default}")
    name = ", ".join(names) if names[0].startswith("-") else parameter.metavar or names[0].upper()
    details = f"[{'; '.join(facts)}]" if facts else ""
    return name, f"{parameter.help or ''} {details}"


def own(kind: str) -> list[Any]:
    classes = plugins().classes[kind]
    return [classes[n] for n in sorted(classes) if classes[n].__module__.split(".")[0] in OWN]


def sections() -> Iterator[str]:
    yield HEAD
    yield "## Commands\n"
    for name, command in get_command(app).commands.items():  # type: ignore[attr-defined]
        kinds = get_type_hints(command.callback)
        rows = [parameter_row(each, kinds[each.name]) for each in command.params]
        yield section(f"anonkit {name}", command.help, rows)
    yield "## Methods\n\nIn Python and in protocols, `--w-pro` is `w_pro`.\n"
    for method in own("method"):
        fields = method.options_class.model_fields
        yield section(method.name, summary(method), (help_row(*each) for each in fields.items()))
    yield "## Evaluators\n\nSet their options in a protocol, or as in `--set words.every=1`.\n"
    for evaluator in own("evaluator"):
        rows = [
            (name, f"{field.description or ''} [default: {to_json(field.default).decode()}]")
            for name, field in evaluator.options_class.model_fields.items()
        ]
        yield section(evaluator.name, summary(evaluator), rows)


if __name__ == "__main__":
    print(*sections(), sep="\n", end="")
