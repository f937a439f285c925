"""The processes that train together under `accelerate launch`. A lone process is a team of one."""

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
_PATIENCE = timedelta(days=30)
"""The others wait while the first process extracts features. A lost connection ends the wait."""


class Team:
    rank = 0
    size = 1
    _joined = False

    def join(self, device: torch.device) -> None:
        """Meet the other processes, if any, and make this one's own GPU the current device."""
        if self._joined or all(int(os.environ.get(name, 1)) == 1 for name in _SIZE_VARIABLES):
            return
        try:
            accelerate = import_module("accelerate")
        except ImportError as error:
            raise AnonkitError(
                "training in several processes needs accelerate: pip install 'anonkit[paper]'"
            ) from error
        state = accelerate.PartialState(cpu=device.type == "cpu")
        if state.num_processes == 1:
            raise AnonkitError("accelerate found no other process: start with `accelerate launch`")
        self.rank, self.size, self._joined = state.process_index, state.num_processes, True
        self._hosts = dist.new_group(backend="gloo", timeout=_PATIENCE)
        atexit.register(dist.destroy_process_group)

    def firsts(self, number: float) -> float:
        """The first process's value of a number."""
        if self.size == 1:
            return number
        shared = torch.tensor(number, dtype=torch.float64)
        dist.broadcast(shared, 0, self._hosts)
        return float(shared)

    def on_first(self, work: Callable[[], object]) -> None:
        """The first process does `work` as a team of one, while the others wait for it."""
        if self.rank:
            if not self.firsts(False):
                raise AnonkitError("stopped, because the first process failed")
            return
        size, self.size, done = self.size, 1, False
        try:
            work()
            done = True
        finally:
            self.size = size
            self.firsts(done)

    @torch.no_grad()
    def copy_firsts(self, tensors: Sequence[Tensor]) -> None:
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


team = Team()


def training_device(name: str) -> torch.device:
    """Like `find_device`, but `cuda` is this process's own GPU."""
    device = find_device(name)
    team.join(device)
    return device
