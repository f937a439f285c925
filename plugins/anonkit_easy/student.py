"""The codec as it is during training, with its classifiers, and how its pool is filled."""

from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from anonkit import AnonkitError
from anonkit_easy.codec import Codec
from anonkit_easy.distillation import Heads
from anonkit_easy.loading import load_codec
from anonkit_easy.recipe import EasyRecipe
from anonkit_neural.layers import unit_power
from anonkit_neural.training.features import Features
from anonkit_neural.training.loop import Task
from anonkit_neural.training.statistics import choose_pool, clip_statistics, speaker_means

CodecT = TypeVar("CodecT", bound=Codec)


def take_start(codec: Codec, recipe: EasyRecipe) -> None:
    """Copy the tensors that the recipe takes from earlier weights."""
    if recipe.start_from is None:
        return
    tensors = load_codec(recipe.start_from)[1].state_dict()
    for prefix in recipe.start_only:
        if not any(name.startswith(prefix) for name in tensors):
            raise AnonkitError(f"{recipe.start_from}: no tensor's name starts with {prefix!r}")
    own = codec.state_dict()
    for name, tensor in tensors.items():
        if name.startswith(recipe.start_only) and not name.startswith("pool"):
            if name not in own or own[name].shape != tensor.shape:
                raise AnonkitError(f"{recipe.start_from}: its {name} does not fit the recipe")
            own[name].copy_(tensor)


def _voices(vectors: Tensor, speakers: Tensor) -> Tensor:
    """Each speaker's mean vector."""
    sums = vectors.new_zeros(int(speakers.max()) + 1, vectors.shape[1])
    return unit_power(sums.index_add_(0, speakers, vectors.detach()))


class Student(nn.Module, Generic[CodecT]):
    def __init__(
        self, recipe: EasyRecipe, codec: CodecT, features: Features, vectors: Tensor, emotions: int
    ) -> None:
        """`vectors` is what the codec's speaker encoder makes of each clip."""
        super().__init__()
        statistics = clip_statistics(features)
        members = choose_pool(features, statistics, recipe.pool)
        codec.pool_pitch = speaker_means(features, statistics.height)[members].float()
        in_pool = (features.speakers[:, None] == members) & features.is_speech[:, None]
        self.pool_clips, self.pool_places = in_pool.nonzero().T
        self.codec = codec
        self.heads = Heads(recipe, _voices(vectors, features.speakers), emotions)


class EasyTask(Task[Student[CodecT]]):
    def __init__(self, recipe: EasyRecipe, student: Student[CodecT]) -> None:
        super().__init__(student)
        self.recipe = recipe
        self.rates = recipe.rates

    def speakers(self, codec: CodecT, clips: Tensor) -> Tensor:
        """The speaker vector of each of these training clips."""
        raise NotImplementedError

    @torch.no_grad()
    def shipped(self, network: Student[CodecT]) -> nn.Module:
        vectors = self.speakers(network.codec, network.pool_clips)
        network.codec.pool.copy_(_voices(vectors, network.pool_places))
        return network.codec
