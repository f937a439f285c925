"""Results as tables in a notebook."""

import os
from collections.abc import Iterable
from html import escape


def html_table(
    headings: Iterable[str], rows: Iterable[Iterable[object]], notes: Iterable[str]
) -> str:
    """All text is escaped, and hidden from MathJax, which would typeset a name with a `$`."""
    lines = [_tags("th", headings), *(_tags("td", row) for row in rows)]
    table = "".join(f"<tr>{line}</tr>" for line in lines)
    body = f"<table>{table}</table>{_tags('p', notes)}"
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def printable(text: str) -> str:
    """Replace the bytes of a file name that are not UTF-8."""
    return os.fsencode(text).decode(errors="replace")


def _tags(tag: str, values: Iterable[object]) -> str:
    texts = ("" if value is None else printable(str(value)) for value in values)
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)
