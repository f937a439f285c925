"""The built-in speaker embedder. Importing it does not import torch."""

from pathlib import Path

from pydantic import Field

from anonkit import Options, Samples
from anonkit.evaluation import Array
from anonkit.utils.files import file_digest
from anonkit_models.embedders.base import AveragingEmbedder
from anonkit_models.embedders.builtin.recipe import KIND, FittedRecipe
from anonkit_models.embedders.projection import Projection

_SHIPPED = Path(__file__).with_name("builtin.safetensors")


class BuiltinOptions(Options):
    source: Path | None = Field(None, description="Weights from `anonkit train speaker-model`.")


class BuiltinEmbedder(AveragingEmbedder[BuiltinOptions]):
    """A small model on Whisper's first layers. Weaker than CAM++."""

    name = "builtin"
    options_class = BuiltinOptions
    suffixes = (".safetensors",)

    def __init__(self, options: BuiltinOptions, device: str = "cpu") -> None:
        from anonkit_models.embedders.builtin.network import EncoderStatistics, Head
        from anonkit_neural.weights import load_weights

        super().__init__(options, device)
        path = (options.source or _SHIPPED).expanduser()
        recipe, head = load_weights(path, KIND, FittedRecipe, lambda r: Head(r.width, r.size))
        self._statistics = EncoderStatistics(recipe, device)
        self._projection = Projection(head.mean.numpy(), head.matrix.detach().numpy())
        self.label = path.stem if options.source else "built-in"
        self.version, self.encoder = file_digest(path)[:16], recipe.encoder.repo

    def extract(self, samples: Samples) -> Array:
        return self._statistics.extract(samples)

    def project(self, features: Array) -> Array:
        return self._projection(features)
