"""The training loop, on a task small enough to see through.

Run as a script, this file is one of two processes.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import safetensors.torch
import torch
from torch import nn

import anonkit
from anonkit_neural.settings import Schedule
from anonkit_neural.training.distributed import distributed
from anonkit_neural.training.features import Features
from anonkit_neural.training.loop import fit
from anonkit_neural.training.optimization import Losses, Task


class Recipe(anonkit.Options):
    schedule: Schedule


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second, self.third, self.unused = (nn.Linear(2, 2) for _ in range(4))
        self.teacher = nn.Dropout().eval()
        self.register_buffer("calls", torch.tensor(0))
        self.register_buffer("total", torch.tensor(0.0))

    def forward(self, x):
        assert not self.teacher.training
        if self.training:
            self.calls += 1
            self.total += x.sum()
        return self.first(x) + self.second(x) + self.third(x)


class Toy(Task):
    def __init__(self, seed=0, each_step=lambda calls: None):
        torch.manual_seed(seed)
        super().__init__(Network(), nn.Linear(2, 1))
        self.each_step = each_step
        self.drawn, self.types = [], set()

    def forward(self, crops):
        assert self.training == self.network.training == torch.is_grad_enabled()
        if self.training:
            self.drawn.append(crops.steps[:, 0].tolist())
            self.each_step(int(self.network.calls))
        x = crops.features.arrays["x"][crops.steps]
        made = self.network(x)
        self.types.add(made.dtype)
        error = (made - 3 * x).square().mean()
        return Losses(error, {"error": error}, self.opponent(made).float().square().mean())


def train(task, folder, **changes):
    lengths = torch.full((6,), 50)
    clips = [anonkit.Utterance(f"u{i}", Path("unread")) for i in range(6)]
    arrays = {"x": torch.randn(300, 2, generator=torch.Generator().manual_seed(0))}
    starts, speakers = lengths.cumsum(0) - lengths, torch.arange(6) // 3
    features = Features(arrays, clips, lengths > 0, lengths, starts, speakers, "digest")
    usual = {"steps": 12, "batch": 4, "crop_seconds": 0.2, "learning_rate": 0.05}
    schedule = Schedule(**usual | {"checkpoint_every": 4} | changes)
    weights = fit(task, features, "toy", Recipe(schedule=schedule), schedule, folder)
    return safetensors.torch.load_file(weights)


def saved(folder):
    return safetensors.torch.load_file(folder / "resume.safetensors")


def test_frozen_parameters_are_left_alone_also_on_resuming(tmp_path):
    for steps in (4, 8):
        task = Toy()
        task.network.first.requires_grad_(False)
        task.rates = {"second": 0, "second.bias": 1}
        before = {name: p.clone() for name, p in task.network.named_parameters()}
        shipped = train(task, tmp_path, steps=steps)
        after = dict(task.network.named_parameters())
        moved = {name for name in before if not torch.equal(before[name], after[name])}
        assert moved == {"second.bias", "third.weight", "third.bias"}
        assert len(task.drawn) == 4
    assert torch.equal(shipped["first.weight"], before["first.weight"].half())
    assert not [name for name in saved(tmp_path) if "first" in name or "second.weight" in name]


def test_rates_scale_the_step(tmp_path):
    task = Toy()
    task.rates = {"first": 0.1}
    before = {name: p.clone() for name, p in task.network.named_parameters()}
    train(task, tmp_path, steps=1, weight_decay=0)
    moves = {n: (p - before[n]).abs().mean().item() for n, p in task.network.named_parameters()}
    assert moves["third.weight"] == pytest.approx(0.05, rel=0.01)
    assert moves["first.weight"] == pytest.approx(0.005, rel=0.01)


@pytest.mark.parametrize(("rates", "cause"), [({"frist": 1}, "'frist'"), ({"": 0}, "frozen")])
def test_senseless_rates_are_named(tmp_path, rates, cause):
    task = Toy()
    task.rates = rates
    with pytest.raises(anonkit.AnonkitError, match=cause):
        train(task, tmp_path)


def test_buffers_reach_the_weights_and_validation_leaves_them(tmp_path):
    assert train(Toy(), tmp_path)["calls"] == 12


@pytest.mark.parametrize(
    ("precision", "dtype"),
    [("auto", torch.float32), ("float32", torch.float32), ("bfloat16", torch.bfloat16)],
)
def test_it_learns_in_the_recipes_precision(tmp_path, precision, dtype):
    train(task := Toy(), tmp_path, precision=precision, steps=30)
    first, *_, last = map(json.loads, (tmp_path / "validation.jsonl").read_text().splitlines())
    assert task.types == {dtype}
    assert last["error"] < 0.2 * first["error"]


def test_several_processes_without_accelerate_are_told_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setitem(sys.modules, "accelerate", None)
    with pytest.raises(anonkit.AnonkitError, match="extra 'paper'"):
        train(Toy(), tmp_path)


def launch(*arguments):
    """Two processes of this file. Returns their exit statuses and what each wrote."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    shared = os.environ | meeting | {"WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo"}
    processes = [
        subprocess.Popen(
            [sys.executable, __file__, *arguments],
            env=shared | {"RANK": rank, "LOCAL_RANK": rank, "OMP_NUM_THREADS": "1"},
            stdout=subprocess.PIPE,
        )
        for rank in "01"
    ]
    try:
        outputs = [process.communicate(timeout=200)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    reports = [
        [json.loads(line) for line in out.splitlines() if line[:1] == b"{"] for out in outputs
    ]
    return [process.returncode for process in processes], reports


def member(*folders):
    """Train in each folder. The second process starts from other weights and has a slow clock."""
    distributed.join(torch.device("cpu"))
    if distributed.rank:
        time.monotonic = lambda real=time.monotonic: real() / 50
    for folder in map(Path, folders):

        def die(calls, folder=folder):
            if distributed.rank and calls == 6 and folder.name == "killed":
                os.kill(os.getpid(), signal.SIGKILL)

        task = Toy(distributed.rank, die)
        trained, opponent = task.network, task.opponent
        limit = {"steps": 10**6, "minutes": 0.004} if folder.name == "timed" else {}
        train(task, folder, **limit)
        tensors = [*trained.state_dict().values(), *opponent.parameters()]
        print(json.dumps({"drawn": task.drawn, "state": [t.tolist() for t in tensors]}), flush=True)


@pytest.fixture(scope="module")
def two_processes(tmp_path_factory):
    pytest.importorskip("accelerate")
    folder = tmp_path_factory.mktemp("distributed")
    return folder, *launch(folder / "whole", folder / "timed", folder / "killed")


@pytest.mark.slow
def test_two_processes_learn_one_network_from_different_crops(two_processes, tmp_path):
    folder, _, (first, second) = two_processes
    assert first[0]["state"] == second[0]["state"]
    assert len({str(crops) for crops in first[0]["drawn"] + second[0]["drawn"]}) == 24
    assert len((folder / "whole/validation.jsonl").read_text().splitlines()) == 3


@pytest.mark.slow
def test_two_processes_agree_on_when_time_is_up(two_processes):
    _, _, (first, second) = two_processes
    assert len(first[1]["drawn"]) == len(second[1]["drawn"]) > 0
    assert first[1]["state"] == second[1]["state"]


@pytest.mark.slow
def test_a_run_that_lost_a_process_stops_and_resumes_to_the_same_weights(two_processes):
    folder, statuses, _ = two_processes
    assert statuses[0] != 0
    assert statuses[1] == -signal.SIGKILL
    resumed = (folder / "killed").rename(folder / "resumed")
    statuses, (first, _) = launch(resumed)
    assert statuses == [0, 0]
    assert len(first[0]["drawn"]) == 8
    torch.testing.assert_close(saved(resumed), saved(folder / "whole"), rtol=0, atol=0)


if __name__ == "__main__":
    member(*sys.argv[1:])
