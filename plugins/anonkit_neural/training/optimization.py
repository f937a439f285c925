"""What is trained, and one step of training it."""

import copy
import re
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from anonkit import AnonkitError
from anonkit_neural.devices import mixed_precision
from anonkit_neural.settings import Schedule
from anonkit_neural.training.crops import CropSampler
from anonkit_neural.training.distributed import distributed

_VALIDATION_BATCHES = 8
_HIDDEN_MATRICES = re.compile(r"(enter|expand|contract|fc1|fc2|_proj)\.weight$")

NetworkT = TypeVar("NetworkT", bound=nn.Module)


class Losses(NamedTuple):
    network: Tensor
    shown: dict[str, Tensor]
    opponent: Tensor | None = None


class Task(nn.Module, Generic[NetworkT]):
    """A network, any discriminator (`opponent`), and a `forward` from `Crops` to `Losses`.

    Each module trains in the mode in which it is given, and validates in eval mode. Parameters
    that need no gradient stay as they are. A resumed run must build them the same again.
    """

    replayable = True
    """Whether a CUDA graph can replay `forward`: it has fixed shapes and never reads a value."""

    quantize = False
    """Whether the weights file holds large matrices in eight bits."""

    def __init__(self, network: NetworkT, opponent: nn.Module | None = None) -> None:
        super().__init__()
        self.network = network
        self.opponent = opponent or nn.Module()
        self.rates: dict[str, float] = {}
        """Multipliers of the learning rate, by the longest prefix of a parameter's name in the
        network. 0 freezes."""

    def exported(self, network: NetworkT) -> nn.Module:
        """The part of a trained network that goes into the weights file."""
        return network


def _by_rate(task: Task[Any]) -> dict[float, list[nn.Parameter]]:
    """The parameters that learn, by their multiplier. Those with 0 are frozen."""
    named = dict(task.network.named_parameters())
    for prefix in task.rates:
        if not any(name.startswith(prefix) for name in named):
            raise AnonkitError(f"a rate is set for {prefix!r}, but no parameter's name starts so")
    groups: dict[float, list[nn.Parameter]] = {}
    for name, parameter in named.items():
        prefix = max(filter(name.startswith, task.rates), key=len, default="")
        if not (rate := task.rates.get(prefix, 1)):
            parameter.requires_grad_(False)
        if parameter.requires_grad:
            groups.setdefault(rate, []).append(parameter)
    if not groups:
        raise AnonkitError("every parameter is frozen, so there is nothing to train")
    return groups


class Optimization:
    """One optimization step. It never waits for the device, so a CUDA graph can replay it."""

    def __init__(self, task: Task[Any], sampler: CropSampler, schedule: Schedule) -> None:
        self.device = sampler.features.device
        self.task = task.to(self.device)
        self.sampler = sampler
        self.precision = schedule.precision
        groups = _by_rate(task)
        self.generator_params = [p for p in task.network.parameters() if p.requires_grad]
        self.discriminator_params = [p for p in task.opponent.parameters() if p.requires_grad]
        groups.setdefault(1, []).extend(self.discriminator_params)
        distributed.broadcast_tensors([*task.network.parameters(), *task.opponent.parameters()])
        self._share_buffers()

        parameters = [*task.network.parameters(), *task.opponent.parameters()]
        self.frozen = [p for p in parameters if not p.requires_grad]
        copies = {id(p): p for p in self.frozen}
        self.ema_model = copy.deepcopy(task.network, copies).requires_grad_(False).eval()
        self.ema_params = [copies[id(p)] for p in self.generator_params]
        self.ema_weight = torch.ones((), device=self.device)
        self.rates = {factor: torch.zeros((), device=self.device) for factor in groups}
        self.optimizers = self._optimizers(groups, schedule)

    def _optimizers(
        self, groups: dict[float, list[nn.Parameter]], schedule: Schedule
    ) -> list[torch.optim.Optimizer]:
        named = self.task.network.named_parameters() if schedule.muon else ()
        hidden = {parameter for name, parameter in named if _HIDDEN_MATRICES.search(name)}

        def select(muon: bool) -> list[dict[str, Any]]:
            return [
                {"params": chosen, "lr": self.rates[factor]}
                for factor, group in groups.items()
                if (chosen := [p for p in group if (p in hidden) == muon])
            ]

        decay, on_gpu = schedule.weight_decay, self.device.type == "cuda"
        optimizers: list[torch.optim.Optimizer] = []
        if others := select(muon=False):
            settings: dict[str, Any] = {
                "betas": schedule.betas,
                "fused": True,
                "capturable": on_gpu,
            }
            optimizers.append(torch.optim.AdamW(others, weight_decay=decay, **settings))
        if matrices := select(muon=True):
            settings = {"weight_decay": decay, "adjust_lr_fn": "match_rms_adamw"}
            optimizers.append(torch.optim.Muon(matrices, **settings))
        return optimizers

    def set_rate(self, rate: float) -> None:
        for factor, tensor in self.rates.items():
            tensor.fill_(factor * rate)

    def step(self) -> None:
        self.task.zero_grad()
        with mixed_precision(self.device, self.precision):
            losses = self.task(self.sampler.draw())
        losses.network.backward(
            inputs=self.generator_params, retain_graph=bool(self.discriminator_params)
        )
        self._reduce_and_clip(self.generator_params)
        if losses.opponent is not None:
            losses.opponent.backward(inputs=self.discriminator_params)
            self._reduce_and_clip(self.discriminator_params)
        for optimizer in self.optimizers:
            optimizer.step()
        self._share_buffers()
        with torch.no_grad():
            for mean, current in zip(self.ema_params, self.generator_params, strict=True):
                mean.lerp_(current, self.ema_weight)
            for kept, now in zip(
                self.ema_model.buffers(), self.task.network.buffers(), strict=True
            ):
                kept.copy_(now)

    def _reduce_and_clip(self, parameters: list[nn.Parameter]) -> None:
        distributed.average_gradients(parameters)
        nn.utils.clip_grad_norm_(parameters, 1.0)

    def _share_buffers(self) -> None:
        distributed.broadcast_tensors([*self.task.network.buffers(), *self.task.opponent.buffers()])

    @torch.no_grad()
    def validate(self, sampler: CropSampler) -> dict[str, float]:
        """The averaged network's losses, always on the same crops."""
        modes = {module: module.training for module in self.task.modules()}
        trained, self.task.network = self.task.network, self.ema_model
        self.task.eval()
        torch.manual_seed(0)
        with mixed_precision(self.device, self.precision):
            shown = [self.task(sampler.draw()).shown for _ in range(_VALIDATION_BATCHES)]
        self.task.network = trained
        for module, mode in modes.items():
            module.training = mode
        return {name: float(torch.stack([s[name] for s in shown]).mean()) for name in shown[0]}
