import numpy as np
import onnx
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from anonkit import AnonkitError, Corpus, Utterance
from anonkit_evaluators.privacy import Privacy, PrivacyOptions
from anonkit_evaluators.speakers import load_speaker_model
from anonkit_evaluators.speakers.prosody import ProsodyModel
from anonkit_evaluators.speakers.recipe import SpeakerRecipe, SpeakerTrainer

ATTACKS = ("ignorant", "lazy-informed", "semi-informed", "one-voice", "prosody-only")


@pytest.fixture
def onnx_model(tmp_path):
    """Write a model that returns the peak of each band."""

    def write(bands=80):
        model = onnx.parser.parse_model(
            f"""<ir_version: 8, opset_import: ["" : 13]>
            peaks (float[B, T, {bands}] x) => (float[B, {bands}] y)
            {{ y = ReduceMax <axes = [1], keepdims = 0> (x) }}"""
        )
        onnx.save(model, tmp_path / "peaks.onnx")
        return str(tmp_path / "peaks.onnx")

    return write


@pytest.fixture
def no_hub(monkeypatch):
    def refuse(*args, **kwargs):
        raise LocalEntryNotFoundError("offline")

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)


def test_the_built_in_model_knows_the_original_voices(study, measure):
    values = measure(Privacy, study(training=[]), models=["builtin"])
    assert values["eer"] < 8
    assert values["hit_rate"] > 60


def test_the_built_in_model_ignores_how_long_speech_is(speech):
    model = load_speaker_model("builtin", "cpu")
    short, long = (model.embed(model.describe(np.tile(speech[8000:48000], n))) for n in (1, 6))
    assert np.corrcoef(short, long)[0, 1] > 0.85


def test_informed_attackers_beat_mcadams_and_the_lowest_is_the_headline(study, measure):
    values = measure(Privacy, study("mcadams"), models=["builtin"])
    assert values["eer"] == min(values[f"eer.{attack}"] for attack in ATTACKS)
    assert values["eer.semi-informed"] < values["eer.lazy-informed.by.built-in"] - 5
    assert values["eer.one-voice"] < values["eer.lazy-informed"] - 5
    assert values["eer.prosody-only"] < 42
    sexes = values["eer.lazy-informed.f"], values["eer.lazy-informed.m"]
    assert values["eer.lazy-informed"] == pytest.approx(np.mean(sexes))


def test_attacks_that_cannot_run_say_why(study, onnx_model):
    privacy = Privacy(PrivacyOptions(models=[onnx_model()], one_voice=False))
    gaps = privacy.evaluate(study("mcadams", training=[])).gaps
    reasons = {gap.measure.key: gap.reason for gap in gaps}
    assert "--train-data" in reasons["eer.semi-informed"]
    assert "switched off" in reasons["eer.one-voice"]


def test_a_missing_default_model_is_announced_and_a_named_one_is_required(no_hub):
    privacy = Privacy(PrivacyOptions())
    assert [judge.name for judge in privacy.judges] == ["built-in"]
    assert "CAM++, did not run" in privacy.warnings[0]
    with pytest.raises(AnonkitError, match="did not supply"):
        Privacy(PrivacyOptions(models=["campplus", "builtin"]))


def test_an_onnx_model_comes_from_the_hub_and_ignores_level(
    onnx_model, speech, monkeypatch, tmp_path
):
    onnx_model()
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *a, **k: tmp_path)
    model = load_speaker_model("owner/repository/peaks.onnx", "cpu")
    vector = model.describe(speech)
    assert vector.shape == (80,)
    assert model.describe(np.pad(speech / 4, 800)) == pytest.approx(vector, abs=1e-3)


def test_unusable_models_are_named(onnx_model, tmp_path):
    (tmp_path / "text.onnx").write_text("no model")
    causes = {
        onnx_model(bands=40): "must take one input",
        str(tmp_path / "text.onnx"): "not a usable ONNX model",
        str(tmp_path / "absent.onnx"): "no such file",
        "xvector": "unknown speaker model",
    }
    for name, cause in causes.items():
        with pytest.raises(AnonkitError, match=cause):
            load_speaker_model(name, "cpu")


@pytest.mark.parametrize("length", [1, 300, 16000])
def test_silence_and_scraps_have_finite_features(length):
    for model in (ProsodyModel(), load_speaker_model("builtin", "cpu")):
        for level in (0, 0.1):
            assert np.isfinite(model.describe(np.full(length, level, np.float32))).all()


def test_the_trainer_makes_a_model_that_loads(demo, tmp_path):
    clips = demo.training[:12]
    corpus = Corpus(tuple(Utterance(clip.id, clip.path, clip.speaker) for clip in clips))
    recipe = SpeakerRecipe(
        layers=1, size=4, ridge=0.3, clips=3, clip_seconds=1.5, speeds=[1, 1.1], room_share=0.5
    )
    model = load_speaker_model(str(SpeakerTrainer(recipe).train(corpus, tmp_path, "cpu")), "cpu")
    vectors = np.stack([model.embed(model.describe(clip.read())) for clip in clips])
    similarity = np.corrcoef(vectors)
    same = np.equal.outer(*[[clip.speaker for clip in clips]] * 2)
    assert vectors.shape == (12, 4)
    assert similarity[same].mean() > similarity[~same].mean() + 0.3
