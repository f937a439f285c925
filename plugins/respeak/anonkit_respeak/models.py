"""Finding the models' files, on the Hugging Face hub or on disk, and naming their versions."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download

from anonkit import AnonkitError

_VOICES = "rhasspy/piper-voices"
_REVISIONS = {
    _VOICES: "787e2bde51f316fdd6727dbe37b765f37c766413",
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-tiny.en": "87c7102498dcde7456f24cfd30239ca606ed9063",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-base.en": "911407f4214e0e1d82085af863093ec0b66f9cd6",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "openai/whisper-small.en": "e8727524f962ee844a7319d92be39ac1bd25655a",
}
_WHISPER_FILES = "config.json", "generation_config.json", "tokenizer.json", "model.safetensors"


@dataclass(frozen=True)
class Model:
    name: str
    path: Path
    version: str


def find_whisper(source: str) -> Model:
    """Find the folder of a Whisper model in the format of transformers."""
    folder = Path(source).expanduser()
    if source and folder.is_dir():
        return Model(folder.resolve().name, folder, _digest(folder / f for f in _WHISPER_FILES))
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source):
        raise AnonkitError(f"whisper: '{source}' is neither a folder nor a hub id")
    folder = _download(source, _WHISPER_FILES).parent
    return Model(source, folder, folder.name)


def find_donor(source: str) -> Model:
    """Find the network of a Piper voice. Its settings lie beside it, with `.json` added."""
    if source.endswith(".onnx"):
        path = Path(source).expanduser()
    elif parts := re.fullmatch(r"(en_[A-Z]{2})-(\w+)-(\w+)", source):
        file = "/".join(["en", *parts.groups(), f"{source}.onnx"])
        path = _download(_VOICES, [f"{file}.json", file])
    else:
        raise AnonkitError(
            f"donors: '{source}' is neither an .onnx file nor the name of an English Piper voice, "
            "such as en_US-john-medium"
        )
    return Model(path.stem, path, _digest([path, Path(f"{path}.json")]))


def _download(repository: str, files: Iterable[str]) -> Path:
    """Return the last file. Those of a pinned revision are found again without the network."""
    for file in files:
        try:
            path = hf_hub_download(repository, file, revision=_REVISIONS.get(repository))
        except Exception as error:
            raise AnonkitError(
                f"{repository}/{file} is not on disk, and Hugging Face did not supply it "
                f"({type(error).__name__})"
            ) from error
    return Path(path)


def _digest(paths: Iterable[Path]) -> str:
    total = hashlib.sha256()
    for path in paths:
        if not path.is_file():
            raise AnonkitError(f"{path}: no such file")
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()
