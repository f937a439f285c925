import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

import anonkit
from anonkit import AnonkitError, Turn
from anonkit.pipeline.voices import Voices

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
    from_file = Voices("one", tmp_path / "key")
    monkeypatch.setenv("ANONKIT_KEY", KEY)
    assert from_file.seed("toy", "", None) == Voices("one").seed("toy", "", None)


def test_an_empty_key_is_refused_and_a_short_one_warned_of(monkeypatch):
    monkeypatch.setenv("ANONKIT_KEY", "")
    with pytest.raises(AnonkitError, match="key is empty"):
        Voices()
    with pytest.warns(UserWarning, match="can be guessed"):
        Voices(key="1234")


@pytest.mark.parametrize(
    "path",
    [
        "mykey",
        "keys/gone",
        "/no/such/study",
        "~/secrets/study",
        "./gone",
        "study.key",
        r"C:\keys\a",
    ],
)
def test_a_path_is_not_taken_for_a_key(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "keys").mkdir()
    (tmp_path / "mykey").write_text(KEY)
    monkeypatch.setenv("ANONKIT_KEY", path)
    for key in (None, path):
        with pytest.raises(AnonkitError, match="looks like a path") as error:
            Voices(key=key)
        assert path not in str(error.value)


@given(st.binary(min_size=24, max_size=24))
def test_base64_with_slashes_is_a_key(secret):
    text = base64.b64encode(secret).decode()
    assert Voices(key=f"/{text[:9]}/{text[9:]}aA").keyed


@pytest.mark.parametrize("voices", ["auto", "speaker"])
@pytest.mark.parametrize(("name", "count"), [("speaker1", 2), ("SPEAKER_00", 2), ("ann", 1)])
def test_a_diarizers_label_holds_in_one_recording(tones, speech, voice_at, voices, name, count):
    pipeline, meetings = tones(key=KEY, voices=voices), (speech[8000:24000], speech[9000:25000])
    outputs = [pipeline.anonymize(each, 16000, turns=[Turn(0, 1, name)]) for each in meetings]
    assert len({voice_at(output, 0.3) for output in outputs}) == count


def test_a_subfolder_named_like_a_label_is_one_speaker(tones, put_audio, tmp_path, voice_at):
    for name in "ab":
        put_audio(f"in/speaker1/{name}.wav")
    written = anonkit.run(tmp_path / "in", tmp_path / "out", tones(voices="speaker")).written
    assert len({voice_at(anonkit.read_audio(path, 16000), 0.3) for path in written}) == 1
