"""Making a transcript safe to speak."""

import re
from collections.abc import Sequence

_LONGEST_LOOP = 12
"""Words."""
_MAX_REPEATS = 3
"""People say "no, no, no". More than that is taken for a recognizer that is stuck."""


def speakable(text: str) -> str:
    """Keep what is read aloud. Brackets and control characters are commands to a synthesizer."""
    kept = re.sub(r"[^\w.,;:!?'%$£€&+/-]|_", " ", text.replace("\u2019", "'"))
    return " ".join(kept.split()) if any(map(str.isalnum, kept)) else ""


def outside_loops(words: Sequence[str]) -> list[int]:
    """Return the positions of the words that remain when each loop is cut to its first round."""
    keys = [re.sub(r"\W", "", word).casefold() for word in words]
    kept: list[int] = []
    at = 0
    while at < len(keys):
        size, stop = 1, at + 1
        for period in range(1, _LONGEST_LOOP + 1):
            end = at + period
            while end < len(keys) and keys[end] == keys[end - period]:
                end += 1
            if end - at >= (_MAX_REPEATS + 1) * period:
                size, stop = period, end
                break
        kept += range(at, at + size)
        at = stop
    return kept
