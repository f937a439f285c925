"""`anonkit train diffanon --recipe paper` at toy size, and its checkpoint in `anonkit run`."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors.torch
import soundfile
import torch
import yaml

import anonkit
from anonkit_diffanon.paper.denoiser import Denoiser
from anonkit_diffanon.trainer import DiffAnonTrainer
from anonkit_neural.libraries import import_alone

pytestmark = pytest.mark.slow

ALONE = os.environ | {"OMP_NUM_THREADS": "1"}


@pytest.fixture
def arguments(parts, kaldi_dir, tmp_path):
    """Write the built-in recipe with smaller parts and sizes, and return the command."""
    own = shutil.copytree(parts, tmp_path / "parts")

    def write(folder, steps, precision="auto", **changes):
        recipe = yaml.safe_load((DiffAnonTrainer.recipes / "paper.yaml").read_text())
        for part in ("codec", "prosody", "speaker"):
            recipe[part]["folder"] = str(own)
        recipe |= {"blocks": 2, "prosody_layer": 2} | changes
        recipe["schedule"] |= {"steps": steps, "batch": 4, "crop_seconds": 1.2, "average": 0.9}
        recipe["schedule"] |= {
            "checkpoint_every": 10,
            "learning_rate": 0.01,
            "precision": precision,
        }
        path = tmp_path / "toy.yaml"
        path.write_text(yaml.safe_dump(recipe))
        return ["train", "diffanon", "--data", kaldi_dir, "--recipe", path, "-o", tmp_path / folder]

    return write


@pytest.fixture
def checkpoint(command, arguments):
    return command(*arguments("run", 1)).out.strip()


def logged(folder, name):
    lines = (folder / "validation.jsonl").read_text().splitlines()
    return [json.loads(line)[name] for line in lines]


def test_it_learns_and_its_checkpoint_runs_without_the_parts(
    command, arguments, put_audio, tmp_path
):
    weights = command(*arguments("run", 120)).out.strip()
    first, *_, last = logged(tmp_path / "run", "latents")
    assert last < 0.6 * first
    assert str(tmp_path).encode() not in (tmp_path / weights).read_bytes()
    shutil.rmtree(tmp_path / "parts")
    source = put_audio("in.wav")
    assert command("run", source, "-o", "out.wav", "--checkpoint", weights).status == 0
    made = soundfile.read(tmp_path / "out.wav")[0]
    assert len(made) == 16000
    assert made.std() > 0.001


def test_options_default_to_the_papers_and_each_has_an_effect(checkpoint, speech, monkeypatch):
    passes, forward = [], Denoiser.forward
    monkeypatch.setattr(Denoiser, "forward", lambda *a: passes.append(1) or forward(*a))
    noisy = speech[4000:12001] + 0.02 * np.random.default_rng(0).standard_normal(8001, np.float32)

    def say(seed=0, clip=noisy, **options):
        method = anonkit.Pipeline("diffanon", checkpoint=checkpoint, **options).method
        passes.clear()
        return method.anonymize(clip, np.random.default_rng(seed))

    say()
    assert len(passes) == 2 * 100
    usual = say(steps=1)
    assert len(passes) == 2
    assert np.array_equal(usual, say(steps=1, w_src=0))
    for change in ({"seed": 1}, {"w_pro": 1}, {"w_spk": 3}, {"w_src": 1.5}):
        assert not np.array_equal(usual, say(steps=1, **change)), change
    assert np.isfinite(say(clip=noisy[:161], steps=1)).sum() == 161


def test_options_without_a_meaning_are_refused(command, checkpoint, sample_path):
    for flag, value in [("--w-dur", 0), ("--vocoder", "any.safetensors")]:
        result = command("run", sample_path, "--checkpoint", checkpoint, flag, value)
        assert result.status == 1
        assert f"no use for {flag}" in result.err


def test_a_missing_package_is_named(checkpoint, monkeypatch):
    import_alone.cache_clear()
    monkeypatch.setitem(sys.modules, "speechtokenizer", None)
    with pytest.raises(anonkit.AnonkitError, match=r"speechtokenizer is not .*extra 'paper'"):
        anonkit.Pipeline("diffanon", checkpoint=checkpoint)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def edit_codec(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def empty_codebooks(path):
    torch.save({k: v * ("_codebook" not in k) for k, v in torch.load(path).items()}, path)


CONFIG, CODEC = "speechtokenizer/config.json", "speechtokenizer/ckpt.dev"
TAGGED = "bins: !!python/object/apply:os.mkdir [sprung]"


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        (CODEC, lambda path: torch.save({"a": Trap()}, path), "more than tensors"),
        (CODEC, lambda path: path.unlink(), "ckpt.dev: no such file"),
        (CODEC, empty_codebooks, "untrained"),
        (CONFIG, lambda path: edit_codec(path, activation="Linear"), "'ELU' or 'Snake'"),
        (CONFIG, lambda path: edit_codec(path, strides=[8, 5, 4]), "must be 320"),
        (CONFIG, lambda path: edit_codec(path, n_filters=4), "not the expected model"),
        ("model_config.yml", lambda path: path.write_text(TAGGED), "model_config.yml"),
        ("model_config.yml", lambda path: path.write_text("n_layers: 2"), "last is 1"),
    ],
)
def test_a_bad_part_is_named_and_never_run(command, arguments, tmp_path, name, spoil, cause):
    spoil(tmp_path / "parts" / name)
    result = command(*arguments("run", 1))
    assert result.status == 1
    assert result.err.count("\n") == 1
    assert cause in result.err
    assert not (tmp_path / "sprung").exists()


def test_a_bad_recipe_is_told_only_about_its_own_kind(command, arguments):
    result = command(*arguments("run", 1, kernel=4, views=2))
    assert result.err.endswith("kernel 4: should be odd; views is not one of its options\n")


def test_a_run_is_not_continued_with_other_parts(command, arguments, checkpoint, tmp_path):
    path = tmp_path / "parts/pytorch_model.bin"
    torch.save({name: -tensor for name, tensor in torch.load(path).items()}, path)
    assert "another recipe" in command(*arguments("run", 2)).err


def test_a_killed_run_resumes_to_the_same_weights(command, arguments, tmp_path):
    def start(folder):
        return subprocess.Popen(
            [sys.executable, "-m", "anonkit", *arguments(folder, 80)], env=ALONE
        )

    with start("killed") as process:
        while process.poll() is None and not (tmp_path / "killed/resume.safetensors").exists():
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    with safetensors.safe_open(tmp_path / "killed/resume.safetensors", "pt") as file:
        assert int(file.metadata()["step"]) < 80
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # As in the child: sums differ with the number of threads.
    paths = [command(*arguments(folder, 80)).out.strip() for folder in ("killed", "whole")]
    torch.set_num_threads(threads)
    torch.testing.assert_close(*map(safetensors.torch.load_file, paths), rtol=0, atol=0)


def test_accelerate_launches_two_processes_of_which_one_speaks(arguments, tmp_path):
    pytest.importorskip("accelerate")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    launcher = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    launcher += ["--num_processes", "2", "--main_process_ip", "127.0.0.1"]
    result = subprocess.run(
        [
            *launcher,
            "--main_process_port",
            port,
            "-m",
            "anonkit",
            *arguments("run", 20, "bfloat16"),
        ],
        env=ALONE | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout == f"{tmp_path / 'run/diffanon.safetensors'}\n"
    assert result.stderr.count("Extracting features") == 1
    assert logged(tmp_path / "run", "step") == [10, 20]
