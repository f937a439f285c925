"""Speech models from transformers. Classes are fixed here and weights are safetensors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

import torch
import transformers

from anonkit import AnonkitError
from anonkit.errors import describe
from anonkit.evaluation import RATE, Judge
from anonkit_evaluators.hub import find_folder
from anonkit_evaluators.runtime import batch_of_one
from anonkit_neural.devices import find_device

if TYPE_CHECKING:
    from anonkit import Samples


class Recognizer(Protocol):
    judge: Judge
    longest: float
    """The most seconds that `transcribe` takes."""

    def transcribe(self, samples: Samples) -> str: ...


class Pretrained:
    """A model and its processor."""

    def __init__(
        self, source: str, device: str, model_class: Any, processor_class: Any, **config: object
    ) -> None:
        files = find_folder(source, ["config.json", "model.safetensors"], ["*.json", "*.txt"])
        self.judge = Judge(name=files.name, version=files.version, encoder=files.name)
        self.device = device
        hub_logging: Any = transformers.logging
        hub_logging.set_verbosity_error()
        hub_logging.disable_progress_bar()
        try:
            self.processor = processor_class.from_pretrained(files.path)
            self.model, loaded = model_class.from_pretrained(
                files.path, use_safetensors=True, output_loading_info=True, **config
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise AnonkitError(f"{source}: cannot be loaded: {describe(error)}") from error
        if any("masked_spec_embed" not in name for name in loaded["missing_keys"]):
            raise AnonkitError(f"{source}: does not hold the weights of a {model_class.__name__}")
        self.model.float().requires_grad_(False).eval().to(find_device(device))

    def inputs(self, samples: Samples) -> torch.Tensor:
        extractor = getattr(self.processor, "feature_extractor", self.processor)
        prepared = extractor(samples, sampling_rate=RATE)[self.model.main_input_name]
        return batch_of_one(prepared[0], self.device)


class Wav2Vec2(Pretrained):
    longest = 60.0

    def __init__(self, source: str, device: str) -> None:
        super().__init__(
            source, device, transformers.Wav2Vec2ForCTC, transformers.Wav2Vec2Processor
        )

    def transcribe(self, samples: Samples) -> str:
        letters = self.model(self.inputs(samples)).logits[0].argmax(-1)
        return str(self.processor.tokenizer.decode(letters))


class Whisper(Pretrained):
    longest = 30.0

    def __init__(self, source: str, device: str) -> None:
        model_class = transformers.WhisperForConditionalGeneration
        super().__init__(source, device, model_class, transformers.WhisperProcessor)

    def transcribe(self, samples: Samples) -> str:
        tokens = self.model.generate(self.inputs(samples))[0]
        return str(self.processor.tokenizer.decode(tokens, skip_special_tokens=True))
