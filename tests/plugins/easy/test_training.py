"""`anonkit train easy`, for a few steps."""

import json

import pytest
import safetensors.torch
import soundfile
import torch
import yaml

import anonkit
from anonkit_easy.recipe import SHIPPED

pytestmark = pytest.mark.slow


@pytest.fixture
def train(command, kaldi_dir, tmp_path):
    def run(folder, steps, *flags, **changes):
        recipe = (
            yaml.safe_load((anonkit.CONFIGS / "recipes/easy/compact.yaml").read_text()) | changes
        )
        recipe["schedule"] |= {"steps": steps, "batch": 4, "crop_seconds": 0.4, "weight_decay": 0}
        recipe["schedule"] |= {"checkpoint_every": max(1, steps // 2), "precision": "float32"}
        (tmp_path / "toy.yaml").write_text(yaml.safe_dump(recipe))
        return command(
            "train", "easy", "--data", kaldi_dir, "--recipe", "toy.yaml", "-o", folder, *flags
        )

    return run


def tensors(result):
    return safetensors.torch.load_file(result.out.strip())


def test_it_learns_and_its_weights_run(train, command, sample_path, tmp_path):
    weights = train("run", 12).out.strip()
    first, last = map(json.loads, (tmp_path / "run/validation.jsonl").read_text().splitlines())
    assert last["semantic"] < first["semantic"]
    assert (
        command("run", sample_path, "-o", "out.wav", "-m", "easy", "--checkpoint", weights).status
        == 0
    )
    assert soundfile.read(tmp_path / "out.wav")[0].std() > 0.01


def test_each_distillation_loss_reaches_the_channels_that_it_is_for(train):
    def bias(name):
        losses = dict.fromkeys(
            ["reconstruction", "commitment", "semantic", "emotion", "reversal"], 0
        )
        return tensors(train(f"run{name}", 2, losses=losses | ({name: 1} if name else {})))[
            "adapter.2.bias"
        ]

    still = bias("")
    semantic, emotion = bias("semantic") != still, bias("emotion") != still
    assert semantic[:56].any() and not semantic[56:].any()
    assert emotion[56:].any() and not emotion[:56].any()


def test_a_part_of_earlier_weights_can_be_taken_and_frozen(train):
    start = {"start_only": ["speaker_encoder."], "rates": {"codec.speaker_encoder": 0}}
    before, after = (
        safetensors.torch.load_file(SHIPPED),
        tensors(train("run", 1, "--init", SHIPPED, **start)),
    )
    for name in ("speaker_encoder.1.bias", "offset.weight"):
        assert torch.equal(before[name], after[name]) == name.startswith("speaker")
    wider = train("wider", 1, "--init", SHIPPED, parts={"kind": "compact", "adapter_width": 9})
    assert "does not fit the recipe" in wider.err
    assert "starts with 'adaptr'" in train("typo", 1, "--init", SHIPPED, start_only=["adaptr"]).err


def test_a_layer_outside_the_latent_is_refused(train):
    result = train("run", 1, quantizer=[{"channels": [0, 99], "size": 4}] * 8)
    assert "[0, 99] do not lie within" in result.err
