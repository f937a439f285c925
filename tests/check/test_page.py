import base64
import io
import os
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile

RATE = 16000


def passages(finding, kind):
    return [passage for passage in finding["passages"] if passage["kind"] == kind]


def test_muted_speech_passes_and_is_quoted_nowhere(check, put_audio, tmp_path, talk, changed):
    output = changed.copy()
    output[3 * RATE : 4 * RATE] = 0
    for start in (RATE, 6 * RATE):
        output[start : start + RATE] = np.random.default_rng(0).normal(0, 0.01, RATE)
    put_audio("a.wav", talk)
    put_audio("b.wav", output)
    status, findings = check("a.wav", "b.wav", "--players", "--transcript")
    assert status == 0
    (muted,) = passages(findings["b.wav"], "silenced")
    assert (muted["start"], muted["end"]) == pytest.approx((3, 4), abs=0.2)
    (words,) = passages(findings["b.wav"], "words")
    assert "WORD3" not in words["lost"]
    page = (tmp_path / "check.html").read_text()
    assert " ".join(words["lost"]) in page
    assert "This page holds original voices and words" in page
    excerpt = re.search(r'words were lost.*?base64,([^"]+)', page, re.DOTALL)[1]
    original = soundfile.read(io.BytesIO(base64.b64decode(excerpt)))[0]
    start = round(words["start"] * RATE)
    assert original[: 2 * RATE].any()
    assert not original[3 * RATE - start + 320 : 4 * RATE - start - 320].any()


def test_the_page_stands_alone_and_keeps_text_as_text(
    command, fake_models, put_audio, tmp_path, talk
):
    put_audio("in/<img src=x>&.wav", talk)
    put_audio("out/<img src=x>&.wav", np.random.default_rng(0).normal(0, 0.05, len(talk)))
    assert "WORD" in command("check", "in", "out", "-o", "pages/a.html").out
    page = (tmp_path / "pages/a.html").read_text()
    assert "&lt;img src=x&gt;&amp;.wav" in page
    for unwanted in ("<img", "<script", "<audio", "WORD", "http:", "https:"):
        assert unwanted not in page
    for unhidden in ("Words.", "Names", "Accent", "Rhythm."):
        assert f"<strong>{unhidden}" in page


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
@pytest.mark.parametrize("flag", ["--players", "--transcript"])
def test_a_page_that_quotes_is_private_and_replaces_an_earlier_one(check, put_audio, flag):
    put_audio("a.wav")
    put_audio("b.wav")
    check("a.wav", "b.wav", "-o", "page.html")
    Path("page.html").chmod(0o644)
    check("a.wav", "b.wav", "-o", "page.html", flag)
    assert Path("page.html").stat().st_mode & 0o777 == 0o600
