"""Weights files: safetensors that carry their format version, their kind and their recipe.

Format 2 may store a linear layer's matrix as int8, with its rows' scales in `NAME.scales`.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import safetensors.torch
import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

import anonkit
from anonkit import AnonkitError
from anonkit_neural import int8

FORMAT = "2"
_SCALES = ".scales"

RecipeT = TypeVar("RecipeT", bound=BaseModel)
NetworkT = TypeVar("NetworkT", bound=nn.Module)


class Weights(NamedTuple):
    path: Path
    kind: str
    recipe: str
    """As JSON."""
    tensors: dict[str, Tensor]

    def parse_recipe(self, recipe_class: type[RecipeT]) -> RecipeT:
        try:
            return recipe_class.model_validate_json(self.recipe)
        except ValueError as error:
            raise AnonkitError(f"{self.path}: the recipe in the file is not valid") from error

    def floats(self) -> dict[str, Tensor]:
        """The state dict, with every matrix in float32."""
        return {
            name: x * scales if (scales := self.tensors.get(name + _SCALES)) is not None else x
            for name, stored in self.tensors.items()
            if not name.endswith(_SCALES)
            for x in [stored.float() if stored.is_floating_point() else stored]
        }

    def load(self, build: Callable[[], NetworkT], device: torch.device | None = None) -> NetworkT:
        """Fill the network that `build` makes, and freeze it.

        With a `device` it is for inference there, and runs in eight bits where that is faster.
        """
        tensors = dict(self.tensors)
        try:
            with torch.device("meta"):
                network = build()
            if device and int8.is_fast_on(device):
                for name in [n.removesuffix(_SCALES) for n in tensors if n.endswith(_SCALES)]:
                    owner = name.removesuffix(".weight")
                    bias = tensors.pop(f"{owner}.bias", None)
                    parts = tensors.pop(name), tensors.pop(name + _SCALES)
                    layer = int8.Int8Linear(*parts, None if bias is None else bias.float())
                    network.set_submodule(owner, layer, strict=True)
            network.load_state_dict(self._replace(tensors=tensors).floats(), assign=True)
        except (AttributeError, KeyError, ValueError, RuntimeError) as error:
            problem = "the weights do not match the recipe in the file"
            raise AnonkitError(f"{self.path}: {problem}") from error
        return network.requires_grad_(False).eval().to(device)

    def save(self) -> None:
        header = {"format": FORMAT, "kind": self.kind, "recipe": self.recipe}
        stored = {name: x.detach().cpu().contiguous() for name, x in self.tensors.items()}
        with anonkit.atomic_path(self.path) as temporary:
            temporary.write_bytes(safetensors.torch.save(stored, header))


def save_weights(
    path: Path, kind: str, recipe: BaseModel, network: nn.Module, quantize: bool = False
) -> None:
    """Store parameters in half precision or, with `quantize`, large matrices in eight bits."""
    tensors = network.state_dict() | {name: p.half() for name, p in network.named_parameters()}
    for name, layer in network.named_modules():
        if quantize and isinstance(layer, nn.Linear) and layer.weight.numel() >= int8.SMALLEST:
            parts = int8.quantize_rows(layer.weight.detach())
            tensors[f"{name}.weight"], tensors[f"{name}.weight{_SCALES}"] = parts
    Weights(path, kind, recipe.model_dump_json(), tensors).save()


def read_weights(path: Path, *kinds: str) -> Weights:
    """Read a weights file of one of the `kinds`, or the weights in a training checkpoint."""
    try:
        with safe_open(path, "pt") as file:
            header = file.metadata() or {}
        tensors = safetensors.torch.load_file(path)
    except (OSError, SafetensorError) as error:
        raise AnonkitError(f"{path}: not a readable safetensors file: {error}") from error
    if "identity" in header:
        # The run's weights file is saved with each checkpoint, and also has the frozen parts.
        if (saved := path.with_stem(header["identity"].split()[0])) != path and saved.exists():
            return read_weights(saved, *kinds)
        header, tensors = _from_checkpoint(header, tensors)
    if header.get("kind") not in kinds:
        found = f"holds {header['kind']} weights" if "kind" in header else "is another kind of file"
        raise AnonkitError(f"{path}: {' or '.join(kinds)} weights are needed, but it {found}")
    if header.get("format") not in ("1", FORMAT):
        raise AnonkitError(
            f"{path}: weights format {header.get('format')} is not known; upgrade anonkit"
        )
    return Weights(path, header["kind"], header.get("recipe", ""), tensors)


def load_weights(
    path: Path, kind: str, recipe_class: type[RecipeT], build: Callable[[RecipeT], NetworkT]
) -> tuple[RecipeT, NetworkT]:
    """Return the file's recipe, and the network that `build` makes of it, in float32."""
    weights = read_weights(path, kind)
    recipe = weights.parse_recipe(recipe_class)
    return recipe, weights.load(lambda: build(recipe))


def _from_checkpoint(
    header: Mapping[str, str], tensors: Mapping[str, Tensor]
) -> tuple[dict[str, str], dict[str, Tensor]]:
    """A checkpoint's moving average, without what only training needs.

    Its header lacks the schedule, which does not matter to inference.
    """
    kind, _, recipe = header["identity"].split(" ", 2)
    schedule = {"steps": int(header["step"]), "batch": 1, "crop_seconds": 1, "learning_rate": 1}
    recipe = json.dumps(json.loads(recipe) | {"schedule": schedule})
    prefixes = ("average.network.", "average.codec.", "average.")
    prefix = next((p for p in prefixes if any(name.startswith(p) for name in tensors)), "")
    average = {n.removeprefix(prefix): x for n, x in tensors.items() if n.startswith(prefix)}
    return {"format": header["format"], "kind": kind, "recipe": recipe}, average
