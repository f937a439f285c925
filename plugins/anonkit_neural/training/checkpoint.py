"""The state from which an interrupted training run goes on."""

from collections.abc import Iterable
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

import anonkit
from anonkit import AnonkitError

FORMAT = "1"


class Checkpoint:
    """Restores the modules and the optimizers from the folder, if a run was saved there.

    `identity` names the data and the recipe, so that one run never continues another.
    `frozen` parameters are neither saved nor restored.
    """

    def __init__(
        self,
        folder: Path,
        identity: str,
        modules: nn.Module,
        optimizers: Iterable[torch.optim.Optimizer],
        frozen: Iterable[Tensor] = (),
    ) -> None:
        self.path = folder / "resume.safetensors"
        self.header = {"format": FORMAT, "identity": identity}
        self.modules = modules
        self.states = {
            parameter: optimizer.state[parameter]
            for optimizer in optimizers
            for group in optimizer.param_groups
            for parameter in group["params"]
        }
        self.frozen = set(frozen)
        self.step = 0
        self.seconds = 0.0
        if self.path.exists():
            self._restore()

    def _trained(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.modules.named_parameters() if p in self.states}

    def _changing(self) -> dict[str, Tensor]:
        state = self.modules.state_dict(keep_vars=True)
        return {
            name: tensor.detach() for name, tensor in state.items() if tensor not in self.frozen
        }

    def save(self) -> None:
        moments = {
            f"{moment}:{name}": tensor
            for name, parameter in self._trained().items()
            for moment, tensor in self.states[parameter].items()
        }
        state = self._changing() | moments
        tensors = {name: tensor.cpu().contiguous() for name, tensor in state.items()}
        header = self.header | {"step": str(self.step), "seconds": str(self.seconds)}
        with anonkit.atomic_path(self.path) as temporary:
            safetensors.torch.save_file(tensors, temporary, header)

    def _restore(self) -> None:
        try:
            with safe_open(self.path, "pt") as file:
                header = file.metadata() or {}
        except SafetensorError as error:
            raise AnonkitError(f"{self.path}: damaged checkpoint: {error}") from error
        if any(header.get(key) != value for key, value in self.header.items()):
            raise AnonkitError(
                f"{self.path.parent} holds a run with other data or another recipe: "
                "choose another output folder. Its weights still work with --checkpoint"
            )
        tensors = safetensors.torch.load_file(self.path)
        trained = self._trained()
        for key in list(tensors):
            moment, _, name = key.partition(":")
            if (parameter := trained.get(name)) is not None:
                self.states[parameter][moment] = tensors.pop(key).to(parameter.device, copy=True)
        if tensors.keys() != self._changing().keys():
            raise AnonkitError(f"{self.path} holds another network: choose another output folder")
        self.modules.load_state_dict(tensors, strict=False)
        self.step, self.seconds = int(header["step"]), float(header["seconds"])
