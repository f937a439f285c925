"""Importing one module of a library whose `__init__` asks for more than that module needs."""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from anonkit import AnonkitError


def import_alone(package: str, module: str) -> ModuleType:
    """It is imported under another name, so a later `import package` is not affected."""
    alias = f"_anonkit_{package}"
    try:
        if alias not in sys.modules:
            spec = find_spec(package)
            if not spec or not spec.submodule_search_locations:
                raise ModuleNotFoundError(name=package)
            sys.modules[alias] = ModuleType(alias)
            sys.modules[alias].__path__ = list(spec.submodule_search_locations)
        return import_module(f"{alias}.{module}")
    except ModuleNotFoundError as error:
        raise AnonkitError(
            f"{error.name} is not installed, and the paper recipes need it: "
            "pip install 'anonkit[paper]'"
        ) from error
