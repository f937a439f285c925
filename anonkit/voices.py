"""From a key and a recording to the random generator that picks its pseudo-voice."""

import hashlib
import hmac
import os
import secrets
import warnings
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from anonkit.errors import AnonkitError
from anonkit.files import read_text

Scope: TypeAlias = Literal["utterance", "speaker", "one"]
"""What shares a pseudo-voice."""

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

    def __init__(self, scope: Scope = "utterance", key: str | None = None) -> None:
        if scope not in get_args(Scope):
            raise AnonkitError(f"voices must be one of {', '.join(get_args(Scope))}, not '{scope}'")
        self.scope = scope
        if key is None:
            key = os.environ.get(KEY_VARIABLE)
        self._secret = secrets.token_bytes(32) if key is None else _stretch(key.strip())

    def require_speaker(self, speaker: str | None, recording: object) -> None:
        """Refuse a recording of an unknown speaker when voices go by speaker."""
        if self.scope == "speaker" and speaker is None:
            raise AnonkitError(
                f"{recording}: --voices speaker needs to know who speaks; give a folder with a "
                "subfolder for each speaker or a Kaldi directory with utt2spk, or use --voices one"
            )

    def seed(self, method: str, fingerprint: str, speaker: str | None) -> int:
        """Return the seed for a recording, which is known by its sound and not by its name.

        The method is mixed in so that a draw recovered from a weak method's output says nothing
        about the voice that another method picks under the same key.
        """
        self.require_speaker(speaker, "the recording")
        name = {"utterance": fingerprint, "speaker": speaker, "one": ""}[self.scope]
        message = os.fsencode(f"{method}\0{self.scope}\0{name}")
        return int.from_bytes(hmac.digest(self._secret, message, "sha256"))


def _stretch(key: str) -> bytes:
    """Make each guess at the key slow."""
    if not key:
        raise AnonkitError(f"the key is empty; give one, or unset {KEY_VARIABLE}")
    if len(key) < SHORTEST_SAFE_KEY:
        warnings.warn(
            f"a key of fewer than {SHORTEST_SAFE_KEY} characters can be guessed", stacklevel=2
        )
    return hashlib.scrypt(os.fsencode(key), salt=b"anonkit voices", n=2**14, r=8, p=1, dklen=32)
