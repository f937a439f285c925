"""An 8-bit CTranslate2 copy of a Whisper model, made once and kept in the user's cache."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import platformdirs

from anonkit import atomic_path
from anonkit_respeak.models import Model

_LAST = "model.bin"


def converted(whisper: Model) -> Path:
    """Return the folder of the copy. Several processes may make it at once."""
    folder = platformdirs.user_cache_path("anonkit-respeak") / whisper.version
    if not (folder / _LAST).exists():
        with TemporaryDirectory() as scratch:
            _convert(whisper.path, Path(scratch))
            folder.mkdir(parents=True, exist_ok=True)
            for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == _LAST):
                with atomic_path(folder / file.name) as target:
                    target.write_bytes(file.read_bytes())
    return folder


def _convert(source: Path, target: Path) -> None:
    import transformers
    from ctranslate2.converters.transformers import WhisperLoader

    # The classes are named here: CTranslate2's own entry point lets the model's config pick them.
    library: Any = transformers
    library.logging.disable_progress_bar()
    model = library.WhisperForConditionalGeneration.from_pretrained(source, use_safetensors=True)
    tokenizer = library.PreTrainedTokenizerFast(tokenizer_file=str(source / "tokenizer.json"))
    spec = WhisperLoader()(model.float(), tokenizer)
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
