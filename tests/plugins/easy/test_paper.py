"""`anonkit train easy --recipe paper` with the libraries' own classes, small and untrained."""

import json
import shutil
from importlib.util import find_spec

import pytest
import soundfile
import torch
import yaml

from anonkit_easy.paper.teachers import build_emotion2vec
from anonkit_easy.recipe import EmotionTeacherSize
from anonkit_easy.trainer import EasyTrainer

HAS_LIBRARIES = find_spec("speechtokenizer") and find_spec("funasr")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not HAS_LIBRARIES, reason="needs the paper extra and FunASR"),
]

SIZE = {"width": 32, "heads": 2, "prenet_depth": 1, "depth": 1, "classes": 9}


@pytest.fixture(scope="module")
def teachers(tmp_path_factory):
    from transformers import WavLMConfig, WavLMModel

    folder = tmp_path_factory.mktemp("teachers")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "conv_dim": [16] * 7}
    wavlm = WavLMModel(WavLMConfig(**sizes, num_hidden_layers=6, num_attention_heads=2))
    wavlm.config.save_pretrained(folder)
    torch.save(wavlm.state_dict(), folder / "pytorch_model.bin")
    state = build_emotion2vec(EmotionTeacherSize(**SIZE)).state_dict()
    named = {(k if k.startswith("proj") else f"d2v_model.{k}"): v for k, v in state.items()}
    torch.save({"model": named}, folder / "model.pt")
    return folder


@pytest.fixture
def train(command, kaldi_dir, teachers, tmp_path):
    own = shutil.copytree(teachers, tmp_path / "teachers")

    def run(steps, **changes):
        recipe = yaml.safe_load((EasyTrainer.recipes / "paper.yaml").read_text())
        parts = recipe["parts"]
        parts["semantic"]["folder"] = parts["emotion"]["folder"] = str(own)
        parts |= {"emotion_size": SIZE, "speaker_hidden": 8, "critic_width": 1} | changes
        parts["autoencoder"] = {"n_filters": 2, "dimension": 16, "lstm_layers": 1}
        recipe |= {"quantizer": [{"channels": [0, 16], "size": 8}] * 8}
        recipe |= {"speaker_width": 8, "tokens": 6}
        recipe["schedule"] |= {"steps": steps, "batch": 2, "crop_seconds": 0.3}
        recipe["schedule"] |= {"checkpoint_every": 100, "learning_rate": 0.005, "average": 0.5}
        (tmp_path / "toy.yaml").write_text(yaml.safe_dump(recipe))
        return command("train", "easy", "--data", kaldi_dir, "--recipe", "toy.yaml", "-o", "run")

    return run


def test_it_learns_and_its_checkpoint_runs_without_the_teachers(
    train, command, put_audio, tmp_path
):
    train(1)
    result = train(40)
    assert result.status == 0, result.err
    weights = result.out.strip()
    first, last = map(json.loads, (tmp_path / "run/validation.jsonl").read_text().splitlines())
    for name in ("reconstruction", "emotion", "discriminator"):
        assert last[name] < 0.85 * first[name], name
    shutil.rmtree(tmp_path / "teachers")
    flags = ["run", put_audio("in.wav"), "-m", "easy", "--checkpoint", weights, "--layers", 8]
    assert command(*flags, "-o", "out.wav").status == 0
    made = soundfile.read(tmp_path / "out.wav")[0]
    assert len(made) == 16000
    assert made.std() > 0.001
    assert "no use for --vocoder" in command(*flags, "--vocoder", "any.safetensors").err


def test_a_teacher_of_another_size_is_named(train):
    assert "7 or more layers" in train(1, semantic_layer=7).err
    assert "model.pt: not the expected model" in train(1, emotion_size=SIZE | {"depth": 2}).err
