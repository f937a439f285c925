from types import SimpleNamespace

import numpy as np
import pytest

from anonkit import AnonkitError, Word, load_model
from anonkit_models.recognizers.whisper import repeats, whole_words


@pytest.fixture(scope="module")
def whisper():
    return load_model("recognizer", "whisper:tiny")


@pytest.mark.download
def test_it_detects_the_language(whisper, speech):
    assert whisper.label == "openai/whisper-tiny"
    assert {"en", "fr", "zh"} < whisper.languages
    assert whisper.detect_language(speech)[0] == whisper.transcribe(speech).language == "en"
    with pytest.raises(AnonkitError, match="cannot transcribe the language 'xx'"):
        whisper.transcribe(speech, "xx")


@pytest.mark.download
def test_words_of_long_speech_have_their_times(whisper, speech):
    samples = np.concatenate([speech, np.zeros(40 * 16000 - len(speech), np.float32), speech])
    words = whisper.transcribe(samples, "en").words
    ends = [word.end for word in words if word.text == "story"]
    assert ends == pytest.approx([1.5, 41.5], abs=0.4)
    assert not [word for word in words if 8 < word.end < 40]


@pytest.mark.parametrize("length", [0, 1, 48000])
@pytest.mark.download
def test_silence_has_no_words_and_no_language(whisper, length):
    transcript = whisper.transcribe(np.zeros(length, np.float32))
    assert (transcript.words, transcript.language) == ((), None)


@pytest.mark.download
def test_a_damaged_conversion_is_made_again(speech, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)
    before = load_model("recognizer", "whisper:tiny").transcribe(speech, "en")
    (weights,) = tmp_path.glob("whisper*/*/model.bin")
    with weights.open("r+b") as file:
        file.seek(weights.stat().st_size // 2)
        file.write(bytes(2**22))
    assert load_model("recognizer", "whisper:tiny").transcribe(speech, "en") == before


@pytest.mark.download
def test_a_short_context_gives_the_same_words(whisper, speech):
    fast = load_model("recognizer", "whisper:tiny", short_context=True)
    expected, found = (model.transcribe(speech[:28000], "en") for model in (whisper, fast))
    assert expected.text.lower().startswith("the people in this")
    assert found.text.lower().startswith("the people in this")


def test_a_number_stays_one_word():
    texts = [" 1", ",000", " people"]
    parts = [SimpleNamespace(word=text, start=n, end=n + 1) for n, text in enumerate(texts)]
    assert whole_words(parts, "en") == [Word("1,000", 0, 2), Word("people", 2, 3)]
    assert len(whole_words(parts, "zh")) == 3


def test_repetition_is_noticed():
    for text in "Yes. Yes.", "He left. I said so. I said so.", "a b c d a b c d e":
        assert repeats(text)
    for text in "", "Yes.", "the end of the day and of the night":
        assert not repeats(text)
