"""Importing one module of a library whose `__init__` asks for more than that module needs."""

import functools
import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from anonkit import AnonkitError


@functools.cache
def import_alone(package: str, module: str) -> ModuleType:
    """It is imported under a temporary name, so that a later `import package` is not affected."""
    alias = f"_anonkit_{package}"
    try:
        spec = find_spec(package)
        if not spec or not spec.submodule_search_locations:
            raise ModuleNotFoundError(name=package)
        sys.modules[alias] = ModuleType(alias)
        sys.modules[alias].__path__ = list(spec.submodule_search_locations)
        return import_module(f"{alias}.{module}")
    except ModuleNotFoundError as error:
        raise AnonkitError(
            f"{error.name} is not installed, and the paper recipes need it: "
            "install anonkit with its extra 'paper'"
        ) from error
    finally:
        for name in [name for name in list(sys.modules) if name.partition(".")[0] == alias]:
            del sys.modules[name]
