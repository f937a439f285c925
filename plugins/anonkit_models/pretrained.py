"""Networks from transformers. Classes are fixed in the code, and weights are safetensors."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from anonkit import AnonkitError, Samples
from anonkit.evaluation import RATE
from anonkit.utils.hub import find_folder
from anonkit_models.runtime import batch_of_one, loading
from anonkit_models.sources import REVISIONS
from anonkit_neural.devices import find_device

WAV2VEC2_SETTINGS = "config.json", "preprocessor_config.json|processor_config.json"


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the progress bar and the table of unused weights that transformers prints."""
    logging: Any = transformers.logging
    verbosity, hook = logging.get_verbosity(), logging.set_tqdm_hook(_without_bar)
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _without_bar(factory: Any, args: Any, keywords: dict[str, Any]) -> Any:
    return factory(*args, **{**keywords, "disable": True})


def load_pretrained(model_class: Any, folder: Path, source: str, **config: object) -> Any:
    """Return a frozen float32 network, having checked that the folder holds all of its weights."""
    with _quiet(), loading(source, model_class.__name__):
        model, report = model_class.from_pretrained(
            folder, use_safetensors=True, output_loading_info=True, **config
        )
    if any("masked_spec_embed" not in name for name in report["missing_keys"]):
        raise AnonkitError(f"{source}: does not hold the weights of a {model_class.__name__}")
    return model.float().requires_grad_(False).eval()


class PretrainedWav2Vec2:
    """A wav2vec2 network with its input normalization."""

    def __init__(
        self, source: str, device: str, model_class: Any, files: Sequence[str] = (), **config: int
    ) -> None:
        needed = [*WAV2VEC2_SETTINGS, *files, "model.safetensors"]
        self.files, self._device = find_folder(source, needed, REVISIONS), device
        with loading(source, "wav2vec2"):
            self._extractor = transformers.Wav2Vec2FeatureExtractor.from_pretrained(self.files.path)
        self.model = load_pretrained(model_class, self.files.path, source, **config)
        self.model.to(find_device(device))

    def inputs(self, samples: Samples) -> torch.Tensor:
        normalized = self._extractor(samples, sampling_rate=RATE)["input_values"][0]
        return batch_of_one(normalized, self._device)
