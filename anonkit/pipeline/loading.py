"""Loading a method, and naming what its output depends on."""

from pathlib import Path
from typing import Any

from anonkit.errors import AnonkitError, describe
from anonkit.interfaces import Anonymizer, Options
from anonkit.pipeline.digest import code_digest, value_digest

__all__ = ["code_digest", "load_method", "method_fingerprint"]


def load_method(method: type[Anonymizer[Any]], options: Options) -> Anonymizer[Any]:
    """Construct a method. Any failure becomes an `AnonkitError` that names it."""
    try:
        return method(options)
    except AnonkitError:
        raise
    except Exception as error:
        raise AnonkitError(f"{method.name} could not be loaded: {describe(error)}") from error


def method_fingerprint(method: Anonymizer[Any]) -> str:
    """Return a hash of a method's options, version and code, for use as a cache key.

    A file that an option names, such as weights, counts by its size and modification time.
    """
    files = [path.stat() for _, path in method.options if isinstance(path, Path) and path.is_file()]
    stamps = [(status.st_size, status.st_mtime_ns) for status in files]
    settings = method.name, method.version, method.sample_rate, method.longest_clip
    return value_digest([settings, method.options, stamps, code_digest(type(method))])
