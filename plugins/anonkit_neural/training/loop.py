"""The training loop: schedule, validation and resuming."""

import json
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from rich.progress import Progress
from torch import nn

from anonkit import AnonkitError
from anonkit.utils.files import remove_partials
from anonkit_neural.settings import Schedule
from anonkit_neural.training.checkpoint import Checkpoint
from anonkit_neural.training.crops import split
from anonkit_neural.training.distributed import distributed
from anonkit_neural.training.features import Features
from anonkit_neural.training.optimization import Optimization, Task
from anonkit_neural.training.progress import console
from anonkit_neural.weights import save_weights

_WARM_UP = 0.02
_STEPS_BEFORE_RECORDING = 3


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

    Returns the weights file, and leaves the averaged network in the task, in eval mode. Every
    process calls this, and rank 0 writes the files.
    """
    distributed.join(features.device)
    training, validation = split(features, schedule)
    optimization = Optimization(task, training, schedule)
    modules = {
        "network": task.network,
        "opponent": task.opponent,
        "average": optimization.ema_model,
    }
    identity = f"{kind} {features.digest} {recipe.model_dump_json(exclude={'schedule'})}"
    state = Checkpoint(
        folder, identity, nn.ModuleDict(modules), optimization.optimizers, optimization.frozen
    )
    if distributed.broadcast(state.step) != state.step:
        raise AnonkitError(f"{folder} must be the same, shared folder for every process")
    step = optimization.step
    if features.device.type == "cuda":
        on_device = all(array.is_cuda for array in features.arrays.values())
        if task.replayable and not schedule.muon and on_device and distributed.size == 1:
            step = _recorded(step)

    weights = folder / f"{kind}.safetensors"
    bar = Progress(console=console())

    def export() -> None:
        save_weights(weights, kind, recipe, task.exported(optimization.ema_model), task.quantize)

    def check_and_save() -> None:
        losses = optimization.validate(validation)
        if not all(map(math.isfinite, losses.values())):
            raise AnonkitError(f"training diverged by step {state.step}: lower learning_rate")
        export()
        state.save()
        figures = {"step": state.step, "seconds": state.seconds} | losses
        line = json.dumps({name: round(value, 4) for name, value in figures.items()})
        bar.console.out(line, highlight=False)
        with (folder / "validation.jsonl").open("a") as log:
            print(line, file=log)

    distributed.on_rank_zero(lambda: remove_partials([weights, state.path]))
    with bar, torch.backends.cudnn.flags(enabled=True, benchmark=True):
        row = bar.add_task(f"Training {kind}", total=1)
        while (progress := _progress(schedule, state)) < 1:
            began = time.monotonic()
            rising = (progress + 1 / schedule.steps) / _WARM_UP
            optimization.set_rate(
                schedule.learning_rate * min(1, rising, 0.02 + 1.6 * (1 - progress))
            )
            optimization.ema_weight.fill_(max(1 - schedule.average, 10 / (10 + state.step)))
            torch.manual_seed(
                schedule.seed * 10**9 + state.step * distributed.size + distributed.rank
            )
            step()
            state.step += 1
            # One clock for all, since it sets the learning rate and the end.
            state.seconds += distributed.broadcast(time.monotonic() - began)
            bar.update(row, completed=_progress(schedule, state))
            if state.step % schedule.checkpoint_every == 0 or _progress(schedule, state) >= 1:
                distributed.on_rank_zero(check_and_save)
    distributed.on_rank_zero(export)
    task.network = optimization.ema_model
    return weights
