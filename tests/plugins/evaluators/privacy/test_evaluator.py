import numpy as np
import pytest

from anonkit import AnonkitError, Options
from anonkit_evaluators.privacy.evaluator import Privacy
from anonkit_evaluators.privacy.options import PrivacyOptions
from anonkit_evaluators.privacy.prosody import ProsodyEmbedder
from anonkit_models.sources import CAMPPLUS, REVISIONS

ATTACKS = ("ignorant", "lazy-informed", "semi-informed", "one-voice", "prosody-only")


@pytest.mark.download
def test_the_built_in_model_knows_the_original_voices(study, measure):
    values = measure(Privacy, study(training=[]), models=["builtin"])
    assert values["eer"] < 8
    assert values["hit_rate"] > 60


@pytest.mark.download
def test_informed_attackers_beat_mcadams_and_the_lowest_is_the_headline(study, measure):
    values = measure(Privacy, study("mcadams"), models=["builtin"])
    assert values["eer"] == min(values[f"eer.{attack}"] for attack in ATTACKS)
    assert values["eer.semi-informed"] < values["eer.lazy-informed.by.built-in"] - 5
    assert values["eer.one-voice"] < values["eer.lazy-informed"] - 5
    assert values["eer.prosody-only"] < 42
    sexes = values["eer.lazy-informed.f"], values["eer.lazy-informed.m"]
    assert values["eer.lazy-informed"] == pytest.approx(np.mean(sexes))


@pytest.mark.download
def test_attacks_that_cannot_run_say_why(study):
    privacy = Privacy(PrivacyOptions(models=["builtin"], one_voice=False))
    gaps = privacy.evaluate(study("mcadams", training=[])).gaps
    reasons = {gap.measure.key: gap.reason for gap in gaps}
    assert "--train-data" in reasons["eer.semi-informed"]
    assert "switched off" in reasons["eer.one-voice"]


@pytest.mark.download
def test_a_missing_default_model_is_announced_and_a_named_one_is_required(monkeypatch):
    Privacy(PrivacyOptions(models=["builtin"]))
    monkeypatch.setitem(REVISIONS, CAMPPLUS.rpartition("/")[0], "0" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    privacy = Privacy(PrivacyOptions())
    assert [judge.name for judge in privacy.judges] == ["built-in"]
    (warning,) = privacy.warnings
    assert "campplus, did not run" in warning
    assert "Every EER may be too high" in warning
    with pytest.raises(AnonkitError, match="did not supply"):
        Privacy(PrivacyOptions(models=["campplus", "builtin"]))


@pytest.mark.parametrize("length", [0, 1, 300, 16000])
def test_silence_and_very_short_clips_have_finite_prosody_features(length):
    for level in (0, 0.1):
        samples = np.full(length, level, np.float32)
        assert np.isfinite(ProsodyEmbedder(Options()).embed(samples)).all()
