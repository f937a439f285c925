"""Reading SpeechBrain's checkpoints as data."""

from pathlib import Path

import torch
from torch import nn

from anonkit_neural.devices import find_device


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    return dict(torch.load(path, "cpu", weights_only=True))


def load_frozen(network: nn.Module, tensors: dict[str, torch.Tensor], device: str) -> None:
    """Load every weight, except one that only training uses, and make the network ready to run."""
    missing, unexpected = network.load_state_dict(tensors, strict=False)
    if wrong := [name for name in (*missing, *unexpected) if "masked_spec_embed" not in name]:
        raise ValueError(f"the weight {wrong[0]} does not fit")
    network.requires_grad_(False).eval().to(find_device(device))
