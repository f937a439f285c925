"""Finding and reading the files of other people's models, without running anything in them."""

import hashlib
from pathlib import Path
from typing import Any, TypeVar

import safetensors.torch
import torch
from torch import Tensor, nn

from anonkit import AnonkitError
from anonkit.interfaces import OptionsT
from anonkit.utils.files import file_digest, read_text
from anonkit.utils.hub import hub_file
from anonkit.utils.options import parse_yaml, validate
from anonkit_neural.settings import PretrainedPart

ModuleT = TypeVar("ModuleT", bound=nn.Module)


def locate(part: PretrainedPart, name: str) -> Path:
    if part.folder is None:
        if part.repo is None:
            raise AnonkitError(f"the recipe gives neither a repo nor a folder for {name}")
        try:
            return hub_file(part.repo, name, part.revision)
        except AnonkitError as error:
            raise AnonkitError(f"{error} Or set `folder` in the recipe to a copy.") from error
    path = part.folder.expanduser() / name
    if not path.is_file():
        raise AnonkitError(f"{path}: no such file, and the recipe needs this pretrained model")
    return path


def read_config(part: PretrainedPart, config_class: type[OptionsT]) -> OptionsT:
    """The keys of a JSON or YAML file that `config_class` knows. All others are ignored."""
    if part.config is None:
        raise AnonkitError(f"the recipe gives no config to go with {part.weights}")
    path = locate(part, part.config)
    values = parse_yaml(read_text(path), str(path))
    if not isinstance(values, dict):
        raise AnonkitError(f"{path}: not a plain JSON or YAML table of settings")
    known = {key: values[key] for key in config_class.model_fields if key in values}
    return validate(config_class, known, str(path))


def load_into(
    module: ModuleT, part: PretrainedPart, within: str | None = None, prefix: str = ""
) -> ModuleT:
    """Fill and freeze `module`.

    The file may hold more, may hold it under the key `within`, and may put `prefix` before names.
    """
    path = locate(part, part.weights)
    state: Any
    try:
        if path.suffix == ".safetensors":
            state = safetensors.torch.load_file(path)
        else:
            state = torch.load(path, map_location="cpu", weights_only=True)
        state = {name.removeprefix(prefix): x for name, x in state.get(within, state).items()}
    except Exception as error:
        raise AnonkitError(f"{path}: damaged, or it holds more than tensors") from error
    wanted = module.state_dict()
    for name, tensor in wanted.items():
        if not isinstance(state.get(name), Tensor) or state[name].shape != tensor.shape:
            raise AnonkitError(f"{path}: not the expected model: no {name} of {list(tensor.shape)}")
    module.load_state_dict({name: state[name] for name in wanted})
    return module.requires_grad_(False).eval()


def weights_digest(*parts: PretrainedPart) -> str:
    """Names the parts by their content, wherever they came from."""
    digests = (bytes.fromhex(file_digest(locate(part, part.weights))) for part in parts)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]
