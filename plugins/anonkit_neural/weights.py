"""Weights files: safetensors that carry their format version, their kind and their recipe."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import safetensors.torch
import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from torch import nn

import anonkit
from anonkit import AnonkitError

FORMAT = "1"

RecipeT = TypeVar("RecipeT", bound=BaseModel)
NetworkT = TypeVar("NetworkT", bound=nn.Module)


def save_weights(path: Path, kind: str, recipe: BaseModel, network: nn.Module) -> None:
    """Parameters are stored in half precision, buffers as they are."""
    tensors = network.state_dict() | {name: p.half() for name, p in network.named_parameters()}
    stored = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    header = {"format": FORMAT, "kind": kind, "recipe": recipe.model_dump_json()}
    with anonkit.atomic_path(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(stored, header))


def load_weights(
    path: Path, kind: str, recipe_class: type[RecipeT], build: Callable[[RecipeT], NetworkT]
) -> tuple[RecipeT, NetworkT]:
    """Return the file's recipe, and the network that `build` makes of it, ready to run."""
    try:
        with safe_open(path, "pt") as file:
            header = file.metadata() or {}
        tensors = safetensors.torch.load_file(path)
    except (OSError, SafetensorError) as error:
        raise AnonkitError(f"{path}: not a readable safetensors file: {error}") from error
    if header.get("kind") != kind:
        found = f"holds {header['kind']} weights" if "kind" in header else "is another kind of file"
        raise AnonkitError(f"{path}: {kind} weights are needed, but it {found}")
    if header.get("format") != FORMAT:
        raise AnonkitError(
            f"{path}: weights format {header.get('format')} is not known; upgrade anonkit"
        )
    try:
        recipe = recipe_class.model_validate_json(header.get("recipe", ""))
        with torch.device("meta"):
            network = build(recipe)
        network.load_state_dict({name: t.float() for name, t in tensors.items()}, assign=True)
    except (ValueError, RuntimeError) as error:
        raise AnonkitError(f"{path}: the weights do not match the recipe in the file") from error
    return recipe, network.requires_grad_(False).eval()
