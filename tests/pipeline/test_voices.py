import pytest

from anonkit import AnonkitError
from anonkit.pipeline.voices import Voices, read_key

KEY = "a key that is long enough"


@pytest.mark.parametrize(("scope", "distinct"), [("utterance", 3), ("speaker", 2), ("one", 1)])
def test_the_scope_decides_what_shares_a_voice(scope, distinct):
    voices = Voices(scope)
    recordings = [("sound 1", "ann"), ("sound 2", "ann"), ("sound 3", "bob")]
    assert len({voices.seed("toy", *recording) for recording in recordings}) == distinct


def test_methods_draw_independently():
    voices = Voices("one", KEY)
    assert voices.seed("weak", "", None) != voices.seed("strong", "", None)


@pytest.mark.parametrize("text", [KEY, f"{KEY}\n", f"\ufeff{KEY}\r\n\r\n"])
def test_a_key_file_equals_the_variable(tmp_path, monkeypatch, text):
    (tmp_path / "key").write_bytes(text.encode())
    from_file = Voices("one", read_key(tmp_path / "key"))
    monkeypatch.setenv("ANONKIT_KEY", KEY)
    assert from_file.seed("toy", "", None) == Voices("one").seed("toy", "", None)


def test_an_empty_key_is_refused_and_a_short_one_warned_of(monkeypatch):
    monkeypatch.setenv("ANONKIT_KEY", "")
    with pytest.raises(AnonkitError, match="key is empty"):
        Voices()
    with pytest.warns(UserWarning, match="can be guessed"):
        Voices(key="1234")
