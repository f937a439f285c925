"""The training loop: schedule, weight averaging, validation and resuming."""

import copy
import json
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from pydantic import BaseModel
from rich.console import Console
from rich.progress import Progress
from torch import Tensor, nn

from anonkit import AnonkitError
from anonkit_neural.devices import mixed_precision
from anonkit_neural.settings import Schedule
from anonkit_neural.training.checkpoint import Checkpoint
from anonkit_neural.training.crops import CropSampler, split
from anonkit_neural.training.features import Features
from anonkit_neural.weights import save_weights

_WARM_UP = 0.02
_VALIDATION_BATCHES = 8
_STEPS_BEFORE_RECORDING = 3

NetworkT = TypeVar("NetworkT", bound=nn.Module)


class Losses(NamedTuple):
    network: Tensor
    shown: dict[str, Tensor]
    opponent: Tensor | None = None


class Task(nn.Module, Generic[NetworkT]):
    """A network, any opponent trained against it, and a `forward` from `Crops` to `Losses`."""

    def __init__(self, network: NetworkT, opponent: nn.Module | None = None) -> None:
        super().__init__()
        self.network = network
        self.opponent = opponent or nn.Module()

    def shipped(self, network: NetworkT) -> nn.Module:
        """The part of a trained network that goes into the weights file."""
        return network


class Learner:
    """One optimization step. It never waits for the device, so a CUDA graph can replay it."""

    def __init__(self, task: Task[Any], sampler: CropSampler, schedule: Schedule) -> None:
        self.device = sampler.features.device
        self.task = task.to(self.device)
        self.sampler = sampler
        self.average = copy.deepcopy(task.network).requires_grad_(False)
        self.rate = torch.zeros((), device=self.device)
        self.catch_up = torch.ones((), device=self.device)
        self.optimizer = torch.optim.AdamW(
            [*task.network.parameters(), *task.opponent.parameters()],
            self.rate,
            schedule.betas,
            weight_decay=schedule.weight_decay,
            fused=True,
            capturable=self.device.type == "cuda",
        )

    def step(self) -> None:
        self.optimizer.zero_grad()
        with mixed_precision(self.device):
            losses = self.task(self.sampler.draw())
        ours, theirs = list(self.task.network.parameters()), list(self.task.opponent.parameters())
        losses.network.backward(inputs=ours, retain_graph=bool(theirs))
        nn.utils.clip_grad_norm_(ours, 1.0)
        if losses.opponent is not None:
            losses.opponent.backward(inputs=theirs)
            nn.utils.clip_grad_norm_(theirs, 1.0)
        self.optimizer.step()
        with torch.no_grad():
            for mean, current in zip(self.average.parameters(), ours, strict=True):
                mean.lerp_(current, self.catch_up)

    @torch.no_grad()
    def validate(self, sampler: CropSampler) -> dict[str, float]:
        """The averaged network's losses, always on the same crops."""
        trained, self.task.network = self.task.network, self.average
        torch.manual_seed(0)
        with mixed_precision(self.device):
            shown = [self.task(sampler.draw()).shown for _ in range(_VALIDATION_BATCHES)]
        self.task.network = trained
        return {name: float(torch.stack([s[name] for s in shown]).mean()) for name in shown[0]}


def _recorded(step: Callable[[], None]) -> Callable[[], None]:
    """Replay `step` as a CUDA graph: these networks are too small to hide launch times."""
    graph, stream, calls = torch.cuda.CUDAGraph(), torch.cuda.Stream(), 0  # type: ignore[no-untyped-call]

    def run() -> None:
        nonlocal calls
        calls += 1
        if calls <= _STEPS_BEFORE_RECORDING:
            torch.cuda.synchronize()
            with torch.cuda.stream(stream):
                step()
        else:
            if calls == _STEPS_BEFORE_RECORDING + 1:
                with torch.cuda.graph(graph, stream=stream):
                    step()
            graph.replay()
        torch.cuda.synchronize()

    return run


def _progress(schedule: Schedule, state: Checkpoint) -> float:
    return max(state.step / schedule.steps, state.seconds / 60 / (schedule.minutes or math.inf))


def fit(
    task: Task[Any],
    features: Features,
    kind: str,
    recipe: BaseModel,
    schedule: Schedule,
    folder: Path,
) -> Path:
    """Train to the end of the schedule, from the folder's checkpoint if it has one.

    Returns the weights file, and leaves the averaged network in the task.
    """
    training, validation = split(features, schedule)
    learner = Learner(task, training, schedule)
    modules = {"network": task.network, "opponent": task.opponent, "average": learner.average}
    identity = f"{kind} {features.digest} {recipe.model_dump_json(exclude={'schedule'})}"
    state = Checkpoint(folder, identity, nn.ModuleDict(modules), learner.optimizer)
    step = learner.step
    if features.device.type == "cuda":
        torch.backends.cudnn.benchmark = True
        step = _recorded(step)

    weights = folder / f"{kind}.safetensors"
    with Progress(console=Console(stderr=True)) as bar:
        row = bar.add_task(f"Training {kind}", total=1)
        while (progress := _progress(schedule, state)) < 1:
            began = time.monotonic()
            rising = (progress + 1 / schedule.steps) / _WARM_UP
            learner.rate.fill_(schedule.learning_rate * min(1, rising, 0.02 + 1.6 * (1 - progress)))
            learner.catch_up.fill_(max(1 - schedule.average, 10 / (10 + state.step)))
            torch.manual_seed(schedule.seed * 10**9 + state.step)
            step()
            state.step += 1
            state.seconds += time.monotonic() - began
            bar.update(row, completed=_progress(schedule, state))
            if state.step % schedule.checkpoint_every == 0 or _progress(schedule, state) >= 1:
                losses = learner.validate(validation)
                if not all(map(math.isfinite, losses.values())):
                    raise AnonkitError(
                        f"training diverged by step {state.step}: lower learning_rate"
                    )
                figures = {"step": state.step, "seconds": state.seconds} | losses
                line = json.dumps({name: round(value, 4) for name, value in figures.items()})
                bar.console.out(line, highlight=False)
                with (folder / "validation.jsonl").open("a") as log:
                    print(line, file=log)
                save_weights(weights, kind, recipe, task.shipped(learner.average))
                state.save()
    save_weights(weights, kind, recipe, task.shipped(learner.average))
    task.network = learner.average
    torch.backends.cudnn.benchmark = False
    return weights
