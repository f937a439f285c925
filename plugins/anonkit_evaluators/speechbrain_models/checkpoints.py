"""Reading SpeechBrain's files as data."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import nn

from anonkit import AnonkitError
from anonkit.errors import describe


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    return dict(torch.load(path, "cpu", weights_only=True))


def fill(network: nn.Module, tensors: dict[str, torch.Tensor], device: str) -> None:
    """Load every weight, except one that only training uses, and make the network ready to run."""
    missing, unexpected = network.load_state_dict(tensors, strict=False)
    if wrong := [name for name in (*missing, *unexpected) if "masked_spec_embed" not in name]:
        raise ValueError(f"the weight {wrong[0]} does not fit")
    network.requires_grad_(False).eval().to(device)


@contextmanager
def loading(source: str, kind: str) -> Iterator[None]:
    try:
        yield
    except AnonkitError:
        raise
    except Exception as error:
        cause = describe(error)[:200]
        raise AnonkitError(
            f"{source}: cannot be loaded as SpeechBrain's {kind}: {cause}"
        ) from error
