"""Reading text and writing files that appear whole or not at all."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from anonkit.errors import AnonkitError


@contextmanager
def atomic_path(target: str | Path) -> Iterator[Path]:
    """Yield a hidden path with `target`'s suffix, which becomes `target` if the block succeeds."""
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{secrets.token_hex(8)}.partial{target.suffix}")
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def read_text(path: Path) -> str:
    """Return the text of a UTF-8 file that a user supplied."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise AnonkitError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise AnonkitError(f"{path}: not UTF-8 text; save it as UTF-8") from None
