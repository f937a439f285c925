"""`anonkit train`, for DiffAnon and then for a vocoder on its frames, at toy size."""

import json
import shutil

import pytest
import safetensors.torch
import soundfile
import torch
import yaml

import anonkit
from anonkit_neural.compact.config import SHIPPED
from anonkit_neural.compact.model import load_model
from anonkit_neural.training import features, optimization

pytestmark = pytest.mark.slow

SMALL = {"width": 32, "depth": 1}
SCHEDULE = {"batch": 4, "crop_seconds": 0.4, "learning_rate": 0.0005}
TINY_WHISPER = {
    "repo": "openai/whisper-tiny",
    "revision": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
}


@pytest.fixture
def train(command, kaldi_dir, tmp_path):
    def run(name, built_in, folder, steps, *flags, schedule=(), **changes):
        recipe = yaml.safe_load((anonkit.CONFIGS / f"recipes/{name}/{built_in}.yaml").read_text())
        recipe |= changes
        recipe["schedule"] |= SCHEDULE | {"steps": steps, "checkpoint_every": max(1, steps // 2)}
        recipe["schedule"] |= {"precision": "float32"} | dict(schedule)
        (tmp_path / "toy.yaml").write_text(yaml.safe_dump(recipe))
        return command(
            "train", name, "--data", kaldi_dir, "--recipe", "toy.yaml", "-o", folder, *flags
        )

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


@pytest.mark.download
@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_it_goes_from_whisper_and_a_corpus_to_weights(train, command, sample_path, tmp_path):
    stage = {
        "steps": 16,
        "batch": 4,
        "crop_seconds": 1,
        "learning_rate": 0.001,
        "checkpoint_every": 4,
    }
    encoder = {"whisper": TINY_WHISPER, "alignment_steps": 60, "distillation_weight": 2}
    result = train(
        "diffanon",
        "compact",
        "run",
        20,
        schedule={"learning_rate": 0.005, "checkpoint_every": 5},
        encoder=encoder | {"schedule": stage},
        model=dict.fromkeys(["trunk", "f0_denoiser", "mel_denoiser"], SMALL),
    )
    assert result.status == 0, result.err
    for folder, name in [("run/encoder", "distillation"), ("run", "mel")]:
        first, *_, last = losses(tmp_path / folder, name)
        assert last < 0.97 * first
    assert (
        command("run", sample_path, "-o", "out.wav", "--checkpoint", result.out.strip()).status == 0
    )
    assert soundfile.read(tmp_path / "out.wav")[0].std() > 0.01


def test_fine_tuning_keeps_the_encoder_and_the_pool_and_adds_the_speakers(train, tmp_path):
    first = train("diffanon", "finetune", "first", 1).out.strip()
    second = train("diffanon", "finetune", "second", 1, "--init", first, pool=2).out.strip()
    shipped, first, second = (load_model(tmp_path / path) for path in (SHIPPED, first, second))
    torch.testing.assert_close(first.encoder.state_dict(), shipped.encoder.state_dict())
    assert not torch.equal(first.decoder.mel.stack.leave.bias, shipped.decoder.mel.stack.leave.bias)
    assert len(second.speakers) == len(first.speakers) == len(shipped.speakers) + 2
    assert torch.equal(first.in_pool[:-2], shipped.in_pool)
    assert second.in_pool[-2:].all()
    assert second.in_pool.sum() == 2


def test_a_vocoder_learns_on_generated_frames(train, command, sample_path, tmp_path):
    toy = {"network": SMALL, "critic_width": 2, "rebuilt_frames": str(SHIPPED)}
    schedule = {"learning_rate": 0.005, "checkpoint_every": 5}
    weights = train("vocoder", "compact", "run", 15, schedule=schedule, **toy).out.strip()
    first, *_, last = losses(tmp_path / "run", "spectral")
    assert last < 0.97 * first
    assert command("run", sample_path, "-o", "out.wav", "--vocoder", weights).status == 0


def test_a_causal_vocoder_is_distilled(train, tmp_path):
    assert train("vocoder", "causal", "run", 10).status == 0
    first, last = losses(tmp_path / "run", "distillation")
    assert last < first


def test_an_interrupted_run_ends_with_the_same_weights(train, tmp_path, monkeypatch):
    monkeypatch.setattr(features, "batches", lambda lengths, _: [[i] for i in range(len(lengths))])
    train("diffanon", "finetune", "whole", 4)
    interrupt(monkeypatch, features, "_analyse", after=2)
    assert train("diffanon", "finetune", "broken", 4).status == 130
    interrupt(monkeypatch, optimization.Optimization, "step", after=3)
    assert train("diffanon", "finetune", "broken", 4).status == 130
    monkeypatch.delattr(features, "_analyse")
    assert train("diffanon", "finetune", "broken", 4).status == 0
    assert losses(tmp_path / "broken", "step") == [2, 4]
    assert same_weights(tmp_path / "whole", tmp_path / "broken")


def test_a_run_is_not_continued_with_another_recipe(train, tmp_path):
    train("diffanon", "finetune", "run", 1)
    before = (tmp_path / "run/diffanon.safetensors").read_bytes()
    result = train("diffanon", "finetune", "run", 2, probe_share=0.5)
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
    result = train("diffanon", "finetune", "run", 1)
    assert result.status == 1
    assert cause in result.err
