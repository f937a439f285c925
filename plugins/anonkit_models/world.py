"""Importing pyworld, the WORLD vocoder."""

from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType

from anonkit import AnonkitError


@cache
def load_pyworld() -> ModuleType:
    """Load pyworld's extension without its `__init__`, which needs the retired pkg_resources."""
    package = find_spec("pyworld")
    spec = package and PathFinder.find_spec("pyworld.pyworld", package.submodule_search_locations)
    if not spec or not spec.loader:
        raise AnonkitError("pyworld is not installed")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
