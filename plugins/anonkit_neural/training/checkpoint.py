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
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


class Checkpoint:
    """Restores the modules and the optimizer from the folder, if a run was saved there.

    `identity` names the data and the recipe, so that one run never continues another.
    `frozen` parameters are neither saved nor restored.
    """

    def __init__(
        self,
        folder: Path,
        identity: str,
        modules: nn.Module,
        optimizer: torch.optim.Optimizer,
        frozen: Iterable[Tensor] = (),
    ) -> None:
        self.path = folder / "resume.safetensors"
        self.header = {"format": FORMAT, "identity": identity}
        self.modules = modules
        self.optimizer = optimizer
        self.frozen = set(frozen)
        self.step = 0
        self.seconds = 0.0
        if self.path.exists():
            self._restore()

    def _trained(self) -> dict[str, nn.Parameter]:
        return {name: p for name, p in self.modules.named_parameters() if p.requires_grad}

    def _changing(self) -> dict[str, Tensor]:
        state = self.modules.state_dict(keep_vars=True)
        return {
            name: tensor.detach() for name, tensor in state.items() if tensor not in self.frozen
        }

    def save(self) -> None:
        moments = {
            f"{moment}:{name}": self.optimizer.state[parameter][moment]
            for name, parameter in self._trained().items()
            if self.optimizer.state.get(parameter)
            for moment in _MOMENTS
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
                "choose another output folder"
            )
        tensors = safetensors.torch.load_file(self.path)
        for name, parameter in self._trained().items():
            # A parameter that no loss has reached yet has no moments.
            self.optimizer.state[parameter] = {
                moment: tensors.pop(key).to(parameter.device, copy=True)
                for moment in _MOMENTS
                if (key := f"{moment}:{name}") in tensors
            }
        if tensors.keys() != self._changing().keys():
            raise AnonkitError(f"{self.path} holds another network: choose another output folder")
        self.modules.load_state_dict(tensors, strict=False)
        self.step, self.seconds = int(header["step"]), float(header["seconds"])
