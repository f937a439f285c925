"""From transcripts to the model's phone inventory, through the espeak-ng program."""

import itertools
import re
import shutil
import subprocess
import unicodedata

from anonkit import AnonkitError
from anonkit_neural.compact.config import PHONES

_NEAREST = {
    "ə": "ɐɤɘ", "ɪ": "ᵻ", "ɑ": "ɒ", "ø": "ɵœɶ", "y": "ʏʉ", "ɨ": "ɯ", "l": "ɫɭʎɬ", "n": "ɳ",
    "m": "ɱ", "ŋ": "ɴ", "t": "ʈ", "d": "ɖɗ", "k": "cq", "ɡ": "gɟ", "ʃ": "ʂ", "ʒ": "ʐʑ", "ɕ": "ç",
    "j": "ʝ", "x": "χ", "h": "ħɦ", "ʔ": "ʕ", "v": "βʋ", "f": "ɸ", "w": "ɥ", "ɹ": "ɻ", "ɾ": "ɽ",
    "ʁ": "ʀ", "b": "ɓ",
}  # fmt: skip
"""The sounds that each phone of the inventory also stands for."""
_FOLD = str.maketrans({other: phone for phone, others in _NEAREST.items() for other in others})
_PHONE = re.compile("|".join(sorted(PHONES[1:], key=len, reverse=True)))


def phonemize(text: str, language: str) -> list[int]:
    """The indices of a text's phones. `language` is the name of an espeak-ng voice."""
    if not (program := shutil.which("espeak-ng")):
        raise AnonkitError("training the encoder needs the program espeak-ng: install it")
    command = [program, "-q", "--ipa", "--sep=_", "-b", "1", "-v", language, "--stdin"]
    result = subprocess.run(command, input=text.lower(), capture_output=True, encoding="utf-8")
    if result.returncode:
        raise AnonkitError(f"espeak-ng failed for the language {language}: {result.stderr.strip()}")
    return parse_ipa(result.stdout)


def parse_ipa(ipa: str) -> list[int]:
    """Stress, length and other marks are dropped, and a repeated phone counts once."""
    # espeak-ng names each change of language in parentheses.
    ipa = re.sub(r"\(.*?\)", " ", ipa).translate(_FOLD)
    phones = _PHONE.findall(unicodedata.normalize("NFD", ipa))
    return [PHONES.index(phone) for phone, _ in itertools.groupby(phones)]
