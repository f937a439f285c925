"""The package that `anonkit new-plugin` writes."""

import re
from importlib.util import find_spec
from pathlib import Path

import jinja2

from anonkit.bench.protocol import Protocol
from anonkit.errors import AnonkitError
from anonkit.interfaces import INTERFACE
from anonkit.registry import plugins
from anonkit.utils.files import atomic_path


def write_plugin(name: str, kind: str, folder: Path) -> None:
    """Write an installable package that offers a method or an evaluator called `name`."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name):
        raise AnonkitError(f"'{name}': use lower-case letters, digits and hyphens, as in my-method")
    module = f"anonkit_{name.replace('-', '_')}"
    # `bench --set NAME=on` could not tell an evaluator from a protocol's own key.
    reserved = Protocol.model_fields if kind == "evaluator" else {}
    if name in plugins().classes[kind] or name in reserved or find_spec(module):
        raise AnonkitError(f"the name '{name}' is taken; choose another")
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise AnonkitError(f"{folder}: already exists, and is not an empty folder")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("anonkit"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    environment.globals |= {
        "name": name,
        "kind": kind,
        "module": module,
        "cls": f"{name.title().replace('-', '')}{kind.title()}",
        "interface": INTERFACE,
    }
    for path, template in (
        (f"{module}/__init__.py", f"{kind}.py"),
        (f"tests/test_{module}.py", f"test_{kind}.py"),
        ("README.md", "README.md"),
        ("pyproject.toml", "pyproject.toml"),
    ):
        with atomic_path(folder / path) as partial:
            text = environment.get_template(f"{template}.jinja").render()
            partial.write_text(text, encoding="utf-8")
