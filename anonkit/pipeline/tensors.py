"""Converting torch tensors, shaped (channels, time) as in torchaudio, without importing torch."""

import sys
from typing import TYPE_CHECKING, TypeGuard

from numpy.typing import ArrayLike

from anonkit.audio.recording import MAX_CHANNELS
from anonkit.errors import AnonkitError
from anonkit.interfaces import Samples

if TYPE_CHECKING:
    from torch import Tensor


def is_tensor(value: object) -> "TypeGuard[Tensor]":
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def to_array(tensor: "Tensor") -> ArrayLike:
    """Return the samples shaped (time,) or (time, channel)."""
    if tensor.ndim not in (1, 2) or (tensor.ndim == 2 and len(tensor) > MAX_CHANNELS):
        raise AnonkitError(
            f"samples: expected a tensor shaped (time,) or (channels, time), "
            f"not {tuple(tensor.shape)}"
        )
    return (tensor.float() if tensor.is_floating_point() else tensor).numpy(force=True).T


def to_tensor(samples: Samples, like: "Tensor") -> "Tensor":
    """Return a tensor with the device, dimensions and float type of `like`."""
    array = samples.T.reshape(-1, len(samples)) if like.ndim == 2 else samples.ravel()
    dtype = like.dtype if like.is_floating_point() else sys.modules["torch"].float32
    return like.new_tensor(array, dtype=dtype).contiguous()
