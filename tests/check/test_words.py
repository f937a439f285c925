import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anonkit
from anonkit import Word
from anonkit.check.words import lost_words

RATE = 16000


@pytest.fixture
def files(put_audio, talk, changed):
    return put_audio("a.wav", talk), put_audio("b.wav", changed)


@pytest.mark.parametrize(("language", "recognizer"), [("en", "wav2vec2"), ("fr", "whisper")])
def test_the_language_picks_the_recognizer(command, fake_models, files, language, recognizer):
    fake_models.language = language
    result = command("check", *files)
    assert fake_models.calls == {(recognizer, language)}
    assert f"language {language}" in result.out
    assert f"Recognizer: {recognizer} ({language})" in result.err


def test_an_english_recognizer_never_runs_on_french(fake_models, files):
    fake_models.language = "fr"
    report = anonkit.check_release(*files, recognizer="wav2vec2")
    assert not fake_models.calls
    assert "'fr', which wav2vec2 does not know" in report.warnings[0]
    with pytest.raises(anonkit.AnonkitError, match="cannot transcribe the language 'fr'"):
        anonkit.check_release(*files, recognizer="wav2vec2", language="fr")
    assert anonkit.check_release(*files, language="en").findings[0].languages == ("en",)


def test_a_missing_recognizer_neither_passes_nor_hides_a_leak(fake_models, files):
    fake_models.language, fake_models.unavailable = "fr", {"whisper"}
    (finding,) = anonkit.check_release(*files).findings
    assert (finding.verdict, "unreachable" in finding.problem) == ("not checked", True)
    assert anonkit.check_release(files[0], files[0]).findings[0].verdict == "leak"


@pytest.mark.parametrize(("seconds", "verdict"), [(2, "passed"), (7, "speech lost")])
def test_an_output_that_lost_most_words_fails(check, put_audio, talk, changed, seconds, verdict):
    output = changed.copy()
    output[: seconds * RATE] = np.random.default_rng(0).normal(0, 0.05, seconds * RATE)
    put_audio("a.wav", talk)
    put_audio("b.wav", output)
    status, findings = check("a.wav", "b.wav")
    assert (status, findings["b.wav"]["verdict"]) == (int(verdict != "passed"), verdict)


@given(st.lists(st.sampled_from("ABC"), min_size=1), st.data())
def test_only_missing_words_are_lost(texts, data):
    words, name = [Word(text, n, n + 1) for n, text in enumerate(texts)], Word("NAME", 0, 1)
    at = data.draw(st.integers(0, len(words)))
    longer = [*words[:at], name, *words[at:]]
    assert lost_words(longer, words) == (name,)
    assert lost_words(words, longer) == ()
    assert lost_words(words, []) == tuple(words)
