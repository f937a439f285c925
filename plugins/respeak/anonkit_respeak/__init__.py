"""The `respeak` method: Whisper transcribes, and a Piper voice speaks the text."""

import anonkit
from anonkit.interfaces import require_interface

require_interface(1)

from anonkit_respeak.method import Respeak, RespeakOptions  # noqa: E402

__all__ = ["Respeak", "RespeakOptions"]


@anonkit.hookimpl
def anonkit_anonymizers() -> list[type[Respeak]]:
    return [Respeak]
