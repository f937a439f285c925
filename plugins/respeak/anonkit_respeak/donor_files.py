"""Finding a Piper voice's files, on the Hugging Face hub or on disk."""

import re

from anonkit import AnonkitError
from anonkit.utils.hub import ModelFiles, find_file

_VOICES = "rhasspy/piper-voices@787e2bde51f316fdd6727dbe37b765f37c766413"


def find_donor(source: str) -> ModelFiles:
    """Find the network of a Piper voice. Its settings lie beside it, with `.json` added."""
    if parts := re.fullmatch(r"(en_[A-Z]{2})-(\w+)-(\w+)", source):
        source = "/".join([_VOICES, "en", *parts.groups(), f"{source}.onnx"])
    elif not source.endswith(".onnx"):
        raise AnonkitError(
            f"donors: '{source}' is neither an .onnx file nor the name of an English Piper voice, "
            "such as en_US-john-medium"
        )
    network, settings = (find_file(source + suffix, {}) for suffix in ("", ".json"))
    return ModelFiles(network.name, network.path, network.version + settings.version)
