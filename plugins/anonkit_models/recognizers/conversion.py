"""An 8-bit CTranslate2 copy of a Whisper model, made once and kept in the user's cache."""

import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import platformdirs

from anonkit import atomic_path
from anonkit.utils.hub import ModelFiles, cached_digest

WHISPER_FILES = (
    "config.json",
    "generation_config.json",
    "preprocessor_config.json|processor_config.json",
    "tokenizer.json",
    "model.safetensors",
)
_CONVERTED_FILES = (
    "config.json",
    "preprocessor_config.json",
    "tokenizer.json",
    "vocabulary.json",
    "model.bin",
)


def converted(whisper: ModelFiles) -> Path:
    """Return the folder of the copy, making it if it is absent or damaged.

    Several processes may do this at once, since they all write the same bytes.
    """
    folder = platformdirs.user_cache_path("anonkit") / "whisper-int8-1" / whisper.version
    with suppress(FileNotFoundError):
        if (folder / "checksums").read_bytes() == _checksums(folder):
            return folder
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        _convert(whisper, Path(scratch))
        for name in _CONVERTED_FILES:
            Path(scratch, name).replace(folder / name)
    with atomic_path(folder / "checksums") as partial:
        partial.write_bytes(_checksums(folder))
    return folder


def _checksums(folder: Path) -> bytes:
    return "".join(f"{cached_digest(folder / n)}  {n}\n" for n in _CONVERTED_FILES).encode()


def _convert(whisper: ModelFiles, target: Path) -> None:
    """The classes are named here: CTranslate2's own converter lets the model's config pick them."""
    import transformers
    from ctranslate2.converters.transformers import WhisperLoader

    from anonkit_models.pretrained import load_pretrained

    library: Any = transformers
    model = load_pretrained(library.WhisperForConditionalGeneration, whisper.path, whisper.name)
    tokenizer = shutil.copyfile(whisper.path / "tokenizer.json", target / "tokenizer.json")
    spec = WhisperLoader()(model, library.PreTrainedTokenizerFast(tokenizer_file=str(tokenizer)))
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    library.WhisperFeatureExtractor.from_pretrained(whisper.path).save_pretrained(target)
