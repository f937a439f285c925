"""What the training of every size of EASY shares."""

from typing import Generic, TypeVar

from torch import Tensor, nn

from anonkit import AnonkitError
from anonkit_easy.codec import Codec
from anonkit_easy.distillation import Heads
from anonkit_easy.recipe import KIND, EasyRecipe
from anonkit_neural.weights import read_weights

CodecT = TypeVar("CodecT", bound=Codec)


class CodecWithHeads(nn.Module, Generic[CodecT]):
    def __init__(self, recipe: EasyRecipe, codec: CodecT, speakers: Tensor, emotions: int) -> None:
        """`speakers` has an initial embedding for each training speaker."""
        super().__init__()
        self.codec = codec
        self.heads = Heads(recipe, speakers, emotions)


def take_start(codec: Codec, recipe: EasyRecipe) -> None:
    """Copy the tensors that the recipe takes from earlier weights."""
    if recipe.start_from is None:
        return
    tensors = read_weights(recipe.start_from, KIND).floats()
    for prefix in recipe.start_only:
        if not any(name.startswith(prefix) for name in tensors):
            raise AnonkitError(f"{recipe.start_from}: no tensor's name starts with {prefix!r}")
    own = codec.state_dict()
    for name, tensor in tensors.items():
        if name.startswith(recipe.start_only) and not name.startswith("pool"):
            if name not in own or own[name].shape != tensor.shape:
                raise AnonkitError(f"{recipe.start_from}: its {name} does not fit the recipe")
            own[name].copy_(tensor)
