"""Hashes of code and of option values, equal in every process that has the same ones."""

import dis
import hashlib
import inspect
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

import numpy as np
from pydantic import BaseModel

_CORE = Path(__file__).parents[1]
_CORE_PARTS = ("annotations", "audio", "pipeline", "utils", "evaluation.py", "interfaces.py")
_IMPORT = re.compile(rb"^[ \t]*(?:from (\w+)[\w.]* import|import ([\w., ]+))", re.MULTILINE)
_CONSTANT = int, float, complex, str, bytes, tuple, frozenset, Path


def code_digest(cls: type) -> str:
    """Return a hash of the code that a plugin's class runs.

    It covers the source of the class's package, of every plugin or local module that this imports,
    and of anonkit's audio path. It also covers the class as it is in memory, since a notebook has
    no source file, and a file may have been edited after it was imported.
    """
    walker = _Walker()
    loaded = walker.describe(cls)
    return value_digest([loaded, _source_digest(walker.roots), _core_digest()])


def value_digest(value: object) -> str:
    return hashlib.sha256(repr(_Walker().describe(value)).encode()).hexdigest()


class _Walker:
    """Turns values into plain lists, and collects the source files of the code among them."""

    def __init__(self) -> None:
        self.roots: set[Path] = set()
        self._seen: dict[int, object] = {}

    def describe(self, value: object) -> object:
        if isinstance(value, type | FunctionType | list | dict):
            if id(value) in self._seen:
                return "repeated"
            self._seen[id(value)] = value
        match value:
            case type():
                return self._class(value)
            case FunctionType():
                return self._function(value)
            case CodeType():
                return [value.co_code, value.co_names, self.describe(value.co_consts)]
            case ModuleType():
                self.roots.update(_roots(value.__name__))
                return value.__name__
            case property():
                return self.describe(value.fget)
            case cached_property():
                return self.describe(value.func)
            case partial():
                return self.describe((value.func, value.args, value.keywords))
            case BaseModel() | Mapping():
                return [self.describe(item) for item in dict(value).items()]
            case list() | tuple():
                return [self.describe(item) for item in value]
            case set() | frozenset():
                return sorted(repr(self.describe(item)) for item in value)
            case np.ndarray():
                return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
            case Path():
                return str(value.absolute())
        if hasattr(type(value), "get_secret_value"):
            return self.describe(value.get_secret_value())  # type: ignore[attr-defined]
        wrapped = inspect.getattr_static(value, "__wrapped__", None)
        return repr(value) if wrapped is None else self.describe(inspect.unwrap(value))  # type: ignore[arg-type]

    def _class(self, cls: type) -> object:
        self.roots.update(_roots(cls.__module__))
        interactive = _is_interactive(cls.__module__)
        if not (interactive or cls.__module__ == "abc" or _roots(cls.__module__)):
            return cls.__qualname__
        members = {
            name: member
            for name, member in vars(cls).items()
            if _is_code(member) or (interactive and not name.startswith(("__", "_abc_")))
        }
        return self.describe((cls.__bases__, members))

    def _function(self, function: FunctionType) -> object:
        module = function.__globals__.get("__name__", "")
        self.roots.update(_roots(module))
        interactive = _is_interactive(module)
        if not (interactive or _roots(module)):
            return self.describe((function.__qualname__, vars(function).get("__wrapped__")))
        used: list[object] = []
        for instruction in _instructions(function.__code__):
            if instruction.opname == "IMPORT_NAME" and interactive:
                self.roots.update(_roots(instruction.argval))
            elif instruction.opname == "LOAD_GLOBAL":
                value = function.__globals__.get(instruction.argval)
                # A module's other globals are in its source, or are state such as caches.
                if interactive or _is_code(value):
                    used.append(value)
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The cell is still empty.
                value = cell.cell_contents
                if interactive or _is_code(value) or isinstance(value, _CONSTANT):
                    used.append(value)
        defaults = (function.__defaults__, function.__kwdefaults__) if interactive else ()
        return self.describe((function.__code__, defaults, used))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _is_code(value: object) -> bool:
    kinds = type, FunctionType, staticmethod, classmethod, property, cached_property
    return isinstance(value, kinds)


def _is_interactive(module: str) -> bool:
    """Tell whether code was defined in a notebook, a script or `exec`, and not by an import."""
    return module == "__main__" or module not in sys.modules


def _roots(module: str) -> list[Path]:
    """Return the file or folders of a module's package, if it is a plugin or local code."""
    package = module.partition(".")[0]
    if package in {"", "anonkit", "__main__"} or package in sys.stdlib_module_names:
        return []
    places: list[Path] = []
    if file := getattr(sys.modules.get(module), "__file__", None):
        places = [Path(file)]
        while (places[0].parent / "__init__.py").exists():
            places = [places[0].parent]
    else:
        with suppress(ImportError, ValueError):
            if spec := find_spec(package):
                places = [
                    Path(p) for p in spec.submodule_search_locations or [spec.origin or ""] if p
                ]
    libraries = {"site-packages", "dist-packages"}
    return [p for p in places if libraries.isdisjoint(p.parts) or package in _plugin_packages()]


@cache
def _plugin_packages() -> set[str]:
    """Return the top-level modules of every distribution that has a plugin."""
    entries = entry_points(group="anonkit")
    files = [
        file for dist in {entry.dist for entry in entries} if dist for file in dist.files or ()
    ]
    names = [entry.module for entry in entries] + [file.parts[0] for file in files]
    return {name.partition(".")[0] for name in names}


def _source_digest(roots: set[Path]) -> list[str]:
    digests, imported, waiting = {}, set[str](), list(roots)
    while waiting:
        if (root := waiting.pop()) not in digests:
            source = _read_source(root)
            digests[root] = hashlib.sha256(source).hexdigest()
            lists = (b"".join(match).decode() for match in _IMPORT.findall(source))
            names = {name for each in lists for name in re.findall(r"(?:^|, *)(\w+)", each)}
            waiting += [place for name in names - imported for place in _roots(name)]
            imported |= names
    return sorted(digests.values())


@cache
def _core_digest() -> str:
    return hashlib.sha256(b"".join(_read_source(_CORE / part) for part in _CORE_PARTS)).hexdigest()


def _read_source(root: Path) -> bytes:
    files = [file for file in (root, *sorted(root.rglob("*.py"))) if file.is_file()]
    return b"\n".join(file.name.encode() + b"\n" + file.read_bytes() for file in files)
