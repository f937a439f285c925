from pathlib import Path

import numpy as np
import pytest
import soxr
from scipy import signal

import anonkit

RATE = 16000
KEY = "a key for repeatable tests"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["in", "nowhere"], "nowhere: no such file or folder"),
        (["in", "out/a.wav"], "must be one too"),
        (["in", "out", "-o", "in/a.wav"], "ends in .html"),
        (["in", "out", "-o", "out/a.html", "--players"], "may not lie in out"),
        (["in", "out", "--recognizer", "siri"], "siri"),
        (["in", "out", "--language", "French"], "a code such as en or fr"),
        (["in", "out", "-o", "-"], "ends in .html"),
        (["in", "out", "-o", "index.html"], "not a page of anonkit check"),
    ],
)
def test_bad_arguments_are_named(command, fake_models, put_audio, arguments, cause):
    put_audio("in/a.wav")
    put_audio("out/a.wav")
    Path("index.html").write_text("<title>Mine</title>")
    result = command("check", *arguments)
    assert result.status == 1
    assert cause in result.err
    assert Path("index.html").read_text() == "<title>Mine</title>"


@pytest.mark.download
@pytest.mark.parametrize("rate", [16000, 8000])
def test_the_real_models_pass_diffanon_but_no_reversible_change(put_audio, tmp_path, talk, rate):
    talk = soxr.resample(talk, RATE, rate)
    outputs = {
        method: anonkit.anonymize(talk, rate, method, key=KEY)
        for method in ("diffanon", "mcadams", "pitch-shift")
    }
    outputs["allpass"] = signal.lfilter([0.9, -1.8, 1], [1, -1.8, 0.9], talk)
    for name, samples in outputs.items():
        put_audio(f"in/{name}.wav", talk, rate)
        put_audio(f"out/{name}.wav", samples, rate)
    report = anonkit.check_release(
        tmp_path / "in", tmp_path / "out", speaker_model="builtin", recognizer="none"
    )
    assert [each.verdict for each in report.findings] == ["leak", "passed", "leak", "leak"]
    allpass, diffanon, _, shifted = report.findings
    assert "voice" in {passage.kind for passage in allpass.passages}
    assert diffanon.similarity < min(0.5, shifted.similarity)
    assert shifted.passages[0].kind == "reversible"


@pytest.mark.download
def test_the_real_recognizer_names_lost_words(put_audio, tmp_path, say, talk):
    changed = anonkit.anonymize(talk, RATE, "diffanon", key=KEY)
    first = len(say("af_heart", 0))
    outputs = {"all": changed[::-1], "some": np.r_[changed[:first][::-1], changed[first:]]}
    for name, samples in outputs.items():
        put_audio(f"in/{name}.wav", talk)
        put_audio(f"out/{name}.wav", samples)
    report = anonkit.check_release(tmp_path / "in", tmp_path / "out", speaker_model="builtin")
    backwards, partly = report.findings
    assert (backwards.verdict, partly.verdict) == ("speech lost", "passed")
    assert partly.languages == ("en",)
    assert "RIVER" in [word for passage in partly.passages for word in passage.lost]
    assert partly.lost < 16
