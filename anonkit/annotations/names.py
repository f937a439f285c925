"""Comparing the names of speakers and recordings."""

import re
import unicodedata
from collections.abc import Iterable

_SPEAKER_WORDS = (
    "speaker|spkr?|sp|talker|voice|guest|person|cluster|unknown|"
    "sprecher(?:in)?|spreker|locuteur|intervenant|hablante|orador|спикер|说话人|发言人|話者|화자"
)
_ANONYMOUS = re.compile(
    rf"(?:unknown |unidentified )?(?:{_SPEAKER_WORDS})(?: ?\d+| [a-z])?|speaker[a-z]"
    r"|(?:s ?)?\d\d?|[a-z]|uu"
)


def is_anonymous(name: str) -> bool:
    """Tell whether a name is a diarizer's label, such as `SPEAKER_00`, `S1` or `A`.

    Such a label means a different person in each recording.
    """
    return bool(_ANONYMOUS.fullmatch(re.sub(r"[\W_]+", " ", name.casefold()).strip()))


def unify_case(names: Iterable[str]) -> dict[str, str]:
    """Map names that differ only in letter case to one of those spellings, whatever their order.

    A name seeds its pseudo-voice, so one that is always spelled alike is left as it is.
    """
    spellings = sorted(set(names), reverse=True)
    chosen = {name.casefold(): name for name in spellings}
    return {name: chosen[name.casefold()] for name in spellings}


def normalize(text: str) -> str:
    """Collapse white space and apply Unicode NFC, so that text that looks alike is equal."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def rttm_name(name: str) -> str:
    """Return a name as one field of RTTM."""
    return normalize(name).replace(" ", "_")
