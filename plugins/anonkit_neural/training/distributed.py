"""Data-parallel training under `accelerate launch`. In a single process, nothing is exchanged."""

import atexit
import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from importlib import import_module

import torch
import torch.distributed as dist
from torch import Tensor

from anonkit import AnonkitError
from anonkit_neural.devices import find_device

_SIZE_VARIABLES = ("WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE")
_TIMEOUT = timedelta(days=30)
"""The others wait while the first process extracts features. A lost connection ends the wait."""


class Distributed:
    rank = 0
    size = 1
    _joined = False

    def join(self, device: torch.device) -> None:
        """Connect to any other processes, and make this one's own GPU the current device."""
        if self._joined or all(int(os.environ.get(name, 1)) == 1 for name in _SIZE_VARIABLES):
            return
        try:
            accelerate = import_module("accelerate")
        except ImportError as error:
            raise AnonkitError(
                "training in several processes needs accelerate, from anonkit's extra 'paper'"
            ) from error
        state = accelerate.PartialState(cpu=device.type == "cpu")
        if state.num_processes == 1:
            raise AnonkitError("accelerate found no other process: start with `accelerate launch`")
        self.rank, self.size, self._joined = state.process_index, state.num_processes, True
        self._hosts = dist.new_group(backend="gloo", timeout=_TIMEOUT)
        atexit.register(self._leave)

    def _leave(self) -> None:
        """A group's threads end with its last reference. They abort if they outlive Python."""
        dist.destroy_process_group()
        del self._hosts

    def broadcast(self, number: float) -> float:
        """The first process's value of a number."""
        if self.size == 1:
            return number
        shared = torch.tensor(number, dtype=torch.float64)
        dist.broadcast(shared, 0, self._hosts)
        return float(shared)

    def on_rank_zero(self, work: Callable[[], object]) -> None:
        """Rank 0 does `work` as if it were the only process, while the others wait for it."""
        if self.rank:
            if not self.broadcast(False):
                raise AnonkitError("stopped, because the first process failed")
            return
        size, self.size, done = self.size, 1, False
        try:
            work()
            done = True
        finally:
            self.size = size
            self.broadcast(done)

    @torch.no_grad()
    def broadcast_tensors(self, tensors: Sequence[Tensor]) -> None:
        """Overwrite tensors with the first process's."""
        self._exchange(tensors, lambda flat: dist.broadcast(flat, 0))

    @torch.no_grad()
    def average_gradients(self, parameters: Sequence[Tensor]) -> None:
        if self.size == 1:
            return
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
        self._exchange(gradients, lambda flat: dist.all_reduce(flat.div_(self.size)))
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.grad = gradient

    def _exchange(self, tensors: Sequence[Tensor], send: Callable[[Tensor], object]) -> None:
        """One message for each type of number, since many small ones are slow."""
        if self.size == 1:
            return
        for dtype in dict.fromkeys(tensor.dtype for tensor in tensors):
            group = [tensor for tensor in tensors if tensor.dtype == dtype]
            flat = torch.cat([tensor.flatten() for tensor in group])
            send(flat)
            parts = torch.split(flat, [tensor.numel() for tensor in group])
            for tensor, part in zip(group, parts, strict=True):
                tensor.copy_(part.view_as(tensor))


distributed = Distributed()


def training_device(name: str) -> torch.device:
    """Like `find_device`, but `cuda` is this process's own GPU."""
    device = find_device(name)
    distributed.join(device)
    return device
