"""From a key and a recording to the random generator that picks its pseudo-voice."""

import hashlib
import hmac
import os
import secrets
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from anonkit.errors import AnonkitError
from anonkit.utils.files import read_text

Scope: TypeAlias = Literal["auto", "utterance", "speaker", "one"]
"""What shares a pseudo-voice. `auto` is `utterance`, except that a named speaker keeps a voice."""

KEY_VARIABLE = "ANONKIT_KEY"
SHORTEST_SAFE_KEY = 16


def read_key(path: Path) -> str:
    """Return the key in a text file."""
    key = read_text(path)
    if not key.strip():
        raise AnonkitError(f"{path}: the key file is empty")
    return key


class Voices:
    """Deals out seeds. With no key, here or in the environment, they can never be dealt again."""

    def __init__(self, scope: Scope = "auto", key: str | None = None) -> None:
        if scope not in get_args(Scope):
            raise AnonkitError(f"voices must be one of {', '.join(get_args(Scope))}, not '{scope}'")
        self.scope = scope
        if key is None:
            key = os.environ.get(KEY_VARIABLE)
        self.keyed = key is not None
        self._secret = secrets.token_bytes(32) if key is None else _stretch(key.strip())

    @property
    def mark(self) -> str:
        """Tells one key, or one run without a key, from another. No seed follows from it."""
        return hmac.digest(self._secret, b"mark", "sha256").hex()

    def require_speaker(self, known: bool, recording: object) -> None:
        """Refuse a recording of an unknown speaker when voices go by speaker."""
        if self.scope == "speaker" and not known:
            raise AnonkitError(
                f"{recording}: --voices speaker needs to know who speaks; give a folder with a "
                "subfolder for each speaker, a Kaldi directory with utt2spk, --turns or names for "
                "--channels, or use --voices one"
            )

    def seed(self, method: str, fingerprint: str, name: str | None) -> int:
        """Return the seed for a speaker, named or not, in a recording known by its sound.

        The method is mixed in so that a draw recovered from a weak method's output says nothing
        about the voice that another method picks under the same key.
        """
        if self.scope == "one":
            voice = "one\0"
        elif name is None:
            voice = f"utterance\0{fingerprint}"
        elif self.scope == "utterance":
            voice = f"utterance\0{fingerprint}\0{name}"
        else:
            voice = f"speaker\0{name}"
        message = os.fsencode(f"{method}\0{voice}")
        return int.from_bytes(hmac.digest(self._secret, message, "sha256"))

    def shared(self, speaker: str | None, names: Collection[str]) -> set[str]:
        """Return the voices that a recording, with these names in it, shares with others."""
        if self.scope in ("one", "utterance"):
            return {""} if self.scope == "one" else set()
        return {*names} or ({speaker} if speaker and self.scope == "speaker" else set())


def _stretch(key: str) -> bytes:
    """Make each guess at the key slow."""
    if not key:
        raise AnonkitError(f"the key is empty; give one, or unset {KEY_VARIABLE}")
    if len(key) < SHORTEST_SAFE_KEY:
        warnings.warn(
            f"a key of fewer than {SHORTEST_SAFE_KEY} characters can be guessed", stacklevel=2
        )
    return hashlib.scrypt(os.fsencode(key), salt=b"anonkit voices", n=2**14, r=8, p=1, dklen=32)
