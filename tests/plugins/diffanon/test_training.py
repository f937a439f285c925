"""`anonkit train`, for DiffAnon and then for a vocoder on its frames, at toy size."""

import json

import pytest
import safetensors.torch
import soundfile
import torch
import yaml

from anonkit_diffanon.recipe import DiffAnonTrainer
from anonkit_neural.training import features, loop
from anonkit_neural.vocoder.recipe import VocoderTrainer

SMALL = {"width": 32, "depth": 1}
STEADYING = {
    "pairs": 8,
    "weight": 1.5,
    "schedule": {"steps": 30, "batch": 4, "crop_seconds": 1, "learning_rate": 0.005},
}
TOYS = {
    DiffAnonTrainer: {"views": 2, "perceptual_weight": 0, "steadying": STEADYING}
    | dict.fromkeys(["content", "trunk", "pitch_denoiser", "mel_denoiser"], SMALL),
    VocoderTrainer: {"network": SMALL, "critic_width": 2},
}


@pytest.fixture
def train(command, kaldi_dir, tmp_path):
    def run(trainer, folder, steps, **changes):
        recipe = yaml.safe_load((trainer.recipes / "compact.yaml").read_text())
        recipe |= TOYS[trainer] | changes
        recipe["schedule"] |= {"steps": steps, "batch": 4, "crop_seconds": 0.4}
        recipe["schedule"] |= {"checkpoint_every": max(1, steps // 4), "learning_rate": 0.005}
        (tmp_path / "toy.yaml").write_text(yaml.safe_dump(recipe))
        flags = ["--data", kaldi_dir, "--recipe", "toy.yaml", "-o", folder]
        return command("train", trainer.name, *flags)

    return run


def losses(folder, name):
    lines = (folder / "validation.jsonl").read_text().splitlines()
    return [json.loads(line)[name] for line in lines]


def same_weights(a, b):
    a, b = (safetensors.torch.load_file(folder / "diffanon.safetensors") for folder in (a, b))
    return all(torch.equal(a[name], b[name]) for name in a)


def interrupt(monkeypatch, owner, name, after):
    real, calls = getattr(owner, name), iter(range(after))

    def limited(*arguments):
        if next(calls, None) is None:
            monkeypatch.setattr(owner, name, real)
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(owner, name, limited)


def test_both_learn_and_their_weights_run(train, command, sample_path, tmp_path):
    weights = train(DiffAnonTrainer, "method", 60).out.strip()
    vocoder = train(VocoderTrainer, "vocoder", 20, rebuilt_frames="method").out.strip()
    for folder, name in [("method", "mel"), ("vocoder", "spectral")]:
        first, *_, last = losses(tmp_path / folder, name)
        assert last < 0.97 * first
    flags = ["--checkpoint", weights, "--vocoder", vocoder]
    assert command("run", sample_path, "-o", "out.wav", *flags).status == 0
    assert soundfile.read(tmp_path / "out.wav")[0].std() > 0.01


def test_the_perceptual_loss_changes_what_is_learnt(train, tmp_path):
    for weight in (0, 1):
        assert train(DiffAnonTrainer, f"w{weight}", 1, perceptual_weight=weight).status == 0
    assert losses(tmp_path / "w1", "perceptual")[0] > 0
    assert not same_weights(tmp_path / "w0", tmp_path / "w1")


def test_an_interrupted_run_ends_with_the_same_weights(train, tmp_path, monkeypatch):
    monkeypatch.setattr(features, "batches", lambda lengths, _: [[i] for i in range(len(lengths))])
    train(DiffAnonTrainer, "whole", 8)
    interrupt(monkeypatch, features, "_analyse", after=2)
    assert train(DiffAnonTrainer, "broken", 8).status == 130
    interrupt(monkeypatch, loop.Learner, "step", after=5)
    assert train(DiffAnonTrainer, "broken", 8).status == 130
    monkeypatch.delattr(features, "_analyse")
    assert train(DiffAnonTrainer, "broken", 8).status == 0
    assert losses(tmp_path / "broken", "step") == [2, 4, 6, 8]
    assert same_weights(tmp_path / "whole", tmp_path / "broken")


def test_a_run_is_not_continued_with_another_recipe(train, tmp_path):
    train(DiffAnonTrainer, "run", 1)
    before = (tmp_path / "run/diffanon.safetensors").read_bytes()
    result = train(DiffAnonTrainer, "run", 2, bottleneck=3)
    assert result.status == 1
    assert "another recipe" in result.err
    assert (tmp_path / "run/diffanon.safetensors").read_bytes() == before


@pytest.mark.parametrize(
    ("table", "cause"),
    [("a1 ann\na2 ann\nb1 ann\n", "two or more speakers"), ("a1 a\na2 b\nb1 c\n", "validate")],
)
def test_too_little_data_is_named(train, kaldi_dir, table, cause):
    (kaldi_dir / "spk2gender").unlink()
    (kaldi_dir / "utt2spk").write_text(table)
    result = train(DiffAnonTrainer, "run", 1)
    assert result.status == 1
    assert cause in result.err
