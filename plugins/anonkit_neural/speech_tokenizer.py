"""The SpeechTokenizer codec, built by the `speechtokenizer` package."""

import warnings
from typing import Any

from torch import Tensor, nn

from anonkit import AnonkitError
from anonkit_neural import pretrained
from anonkit_neural.libraries import import_alone
from anonkit_neural.settings import PretrainedPart, TokenizerConfig


class SpeechTokenizer(nn.Module):
    """The package's encoder, quantizer and decoder, with random weights and time before channels.

    `encoder` maps (batch, 1, samples) to (batch, dimension, steps), and `decoder` maps it back.
    """

    def __init__(self, config: TokenizerConfig) -> None:
        super().__init__()
        with warnings.catch_warnings():  # It uses parts of torch that are deprecated.
            warnings.simplefilter("ignore", FutureWarning)
            warnings.simplefilter("ignore", DeprecationWarning)
            # The package's `__init__` imports its trainer, which has undeclared dependencies.
            model = import_alone("speechtokenizer", "model").SpeechTokenizer(config.model_dump())
        self.encoder: nn.Module = model.encoder
        self.quantizer: Any = model.quantizer
        self.decoder: nn.Module = model.decoder
        for module in self.modules():
            if hasattr(module, "weight_g"):  # Its cached weight would make `deepcopy` fail.
                module.weight = module.get_parameter("weight_v").detach()

    def codes(self, samples: Tensor) -> Tensor:
        """(batch, steps, levels) of (batch, samples)."""
        codes: Tensor = self.quantizer.encode(self.encoder(samples[:, None]))
        return codes.permute(1, 2, 0)

    def latents(self, codes: Tensor) -> Tensor:
        """(batch, steps, dimension): the sum of as many levels as are given."""
        latents: Tensor = self.quantizer.decode(codes.long().permute(2, 0, 1))
        return latents.mT

    def decode(self, latents: Tensor) -> Tensor:
        """(batch, samples) of any latents, quantized or not."""
        samples: Tensor = self.decoder(latents.mT)
        return samples[:, 0]


def load_tokenizer(part: PretrainedPart, config: TokenizerConfig) -> SpeechTokenizer:
    codec = pretrained.load_into(SpeechTokenizer(config), part)
    if not all(layer.codebook.any() for layer in codec.quantizer.vq.layers):
        raise AnonkitError(f"{part.weights}: the codec is untrained: a codebook is all zeros")
    return codec
