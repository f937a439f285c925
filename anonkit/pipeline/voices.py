"""From a key and a recording to the seed that picks its pseudo-voice."""

import hashlib
import hmac
import os
import re
import secrets
import warnings
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from anonkit.annotations.names import is_anonymous
from anonkit.errors import AnonkitError
from anonkit.pipeline.jobs import Job
from anonkit.utils.files import read_text

Scope: TypeAlias = Literal["auto", "utterance", "speaker", "one"]
"""What shares a pseudo-voice. `auto` is `utterance`, except that a named speaker keeps a voice."""

KEY_VARIABLE = "ANONKIT_KEY"
_MIN_SAFE_KEY_LENGTH = 16
_PATH = re.compile(
    r"(~\w*|\.\.?|[a-z]:|\$\{?\w+\}?|%\w+%)[/\\].*|(file://|\\\\).*"
    r"|.*\.(key|txt|pem|secret)|/(.*/)?[a-z_.-]+/[a-z\d_.-]+",
    re.IGNORECASE,
)
_BASE64 = re.compile(r"(?=.*[A-Z])(?=.*[a-z])[A-Za-z\d+/]{22,}=*")


def read_key(path: Path) -> str:
    """Return the key in a text file."""
    key = read_text(path)
    if not key.strip():
        raise AnonkitError(f"{path}: the key file is empty")
    return key


class Voices:
    """Derives seeds from a key: a string, the file that a `Path` names, or else `ANONKIT_KEY`.

    With none of these the key is random, and the seeds can never be derived again.
    """

    def __init__(self, scope: Scope = "auto", key: str | Path | None = None) -> None:
        if scope not in get_args(Scope):
            raise AnonkitError(f"voices must be one of {', '.join(get_args(Scope))}, not '{scope}'")
        self.scope = scope
        origin = KEY_VARIABLE if key is None else "key"
        key = os.environ.get(KEY_VARIABLE) if key is None else key
        if isinstance(key, Path):
            key = read_key(key)
        elif key and _looks_like_path(key.strip()):
            raise AnonkitError(
                f"{origin} looks like a path, but takes the secret itself; "
                "give a key file with --key-file, or in Python as key=Path(...)"
            )
        self.keyed = key is not None
        self._secret = secrets.token_bytes(32) if key is None else _derive_secret(key.strip())

    @property
    def key_id(self) -> str:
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

    def seed(
        self, method: str, fingerprint: str, name: str | None, labelled: str | None = None
    ) -> int:
        """Return the seed for a speaker, named or not, in the audio that has this fingerprint.

        `labelled` is the fingerprint of the recording whose annotations gave the name. A diarizer's
        label, such as `speaker1`, holds in that recording alone.

        The method is mixed in so that a draw recovered from a weak method's output says nothing
        about the voice that another method picks under the same key.
        """
        if self.scope == "one":
            voice = "one\0"
        elif name is None:
            voice = f"utterance\0{fingerprint}"
        elif self.scope == "utterance":
            voice = f"utterance\0{fingerprint}\0{name}"
        elif labelled and is_anonymous(name):
            voice = f"utterance\0{labelled}\0{name}"
        else:
            voice = f"speaker\0{name}"
        message = os.fsencode(f"{method}\0{voice}")
        return int.from_bytes(hmac.digest(self._secret, message, "sha256"))

    def shared(self, job: Job) -> set[str]:
        """Return names for the pseudo-voices that a job may share with other jobs."""
        if self.scope in ("one", "utterance"):
            return {""} if self.scope == "one" else set()
        if not (names := job.annotations.names):
            return {job.speaker} if job.speaker and self.scope == "speaker" else set()
        labels = set(filter(is_anonymous, names))
        in_segments = {f"{job.segment.recording}\0{name}" for name in labels if job.segment}
        return (names - labels) | in_segments


def _looks_like_path(key: str) -> bool:
    """A path is easy to guess. A mistyped one counts too, but base64 with slashes does not."""
    folder = Path(key).parent
    exists = os.path.lexists(key) or (bool(folder.name) and os.path.isdir(folder))  # noqa: PTH112
    return exists or bool(_PATH.fullmatch(key) and not _BASE64.fullmatch(key))


def _derive_secret(key: str) -> bytes:
    """Use scrypt, which makes each guess at the key slow."""
    if not key:
        raise AnonkitError(f"the key is empty; give one, or unset {KEY_VARIABLE}")
    if len(key) < _MIN_SAFE_KEY_LENGTH:
        warnings.warn(
            f"a key of fewer than {_MIN_SAFE_KEY_LENGTH} characters can be guessed", stacklevel=2
        )
    return hashlib.scrypt(os.fsencode(key), salt=b"anonkit voices", n=2**14, r=8, p=1, dklen=32)
