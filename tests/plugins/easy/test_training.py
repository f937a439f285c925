"""`anonkit train easy`, at toy size."""

import json

import pytest
import safetensors.torch
import soundfile
import torch
import yaml

from anonkit_easy.recipe import EasyTrainer

STACKS = dict.fromkeys(["content", "contours", "trunk", "pitch", "mel"], {"width": 32, "depth": 1})  # noqa: RUF024


@pytest.fixture
def train(command, kaldi_dir, tmp_path):
    def run(folder, steps, parts=(), **changes):
        recipe = yaml.safe_load((EasyTrainer.recipes / "compact.yaml").read_text())
        recipe |= {"tokens": 8} | changes
        recipe["parts"] |= STACKS | {"listener": None, "views": 1} | dict(parts)
        recipe["schedule"] |= {"steps": steps, "batch": 4, "crop_seconds": 0.4}
        recipe["schedule"] |= {"checkpoint_every": max(1, steps // 4), "learning_rate": 0.003}
        (tmp_path / "toy.yaml").write_text(yaml.safe_dump(recipe))
        return command("train", "easy", "--data", kaldi_dir, "--recipe", "toy.yaml", "-o", folder)

    return run


def tensors(result):
    return safetensors.torch.load_file(result.out.strip())


def test_it_learns_and_its_weights_run(train, command, sample_path, tmp_path):
    weights = train("run", 80).out.strip()
    first, *_, last = map(json.loads, (tmp_path / "run/validation.jsonl").read_text().splitlines())
    assert last["mel"] < 0.95 * first["mel"]
    flags = ["-m", "easy", "--checkpoint", weights]
    assert command("run", sample_path, "-o", "out.wav", *flags).status == 0
    assert soundfile.read(tmp_path / "out.wav")[0].std() > 0.01


def test_each_loss_reaches_the_part_that_it_is_for(train):
    names = ["reconstruction", "commitment", "speaker", "semantic", "emotion", "reversal"]

    def learnt(name):
        losses = dict.fromkeys(names, 0) | ({name: 1} if name else {})
        return tensors(train("run" + name, 3, losses=losses))

    still = learnt("")
    parts = {
        "speaker": "speaker_encoder.layers.2.weight",
        "semantic": "encoder.content.leave.weight",
        "emotion": "encoder.manner.weight",
        "reversal": "encoder.contours.leave.weight",
    }
    for loss, part in parts.items():
        moved = learnt(loss)
        assert not torch.equal(moved[part], still[part]), loss
        assert torch.equal(moved["decoder.mel.leave.weight"], still["decoder.mel.leave.weight"])
        if loss != "semantic":
            assert torch.equal(moved[parts["semantic"]], still[parts["semantic"]]), loss


def test_a_part_of_earlier_weights_can_be_taken_and_frozen(train):
    first = train("first", 2)
    start = {"start_from": first.out.strip(), "start_only": ["decoder."]}
    before, after = tensors(first), tensors(train("second", 3, **start, rates={"codec.decoder": 0}))
    for name in ("decoder.mel.leave.weight", "encoder.content.leave.weight"):
        assert torch.equal(before[name], after[name]) == name.startswith("decoder.")
    wider = train("third", 1, {"mel": {"width": 48, "depth": 1}}, **start)
    assert "does not fit the recipe" in wider.err
    assert "starts with 'decodr'" in train("third", 1, **start | {"start_only": ["decodr"]}).err


def test_the_teacher_needs_emotion_labels(train, kaldi_dir):
    (kaldi_dir / "utt2emo").unlink()
    result = train("run", 1)
    assert result.status == 1
    assert "utt2emo" in result.err


def test_a_layer_outside_the_latent_is_refused(train):
    result = train("run", 1, quantizer=[{"channels": [0, 99], "size": 4}] * 8)
    assert "[0, 99] do not lie within" in result.err
