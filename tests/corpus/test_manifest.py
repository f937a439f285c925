import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonkit import AnonkitError
from anonkit.corpus.manifest import read_manifest

CLEAN = """path,speaker,sex,text,emotion
my audio/a 1.wav,Ann Lee,f,"Yes, please",hap
my audio/b.wav,007,m,No,ang
"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "my audio").mkdir()
    for name in ("a 1", "b"):
        (tmp_path / "my audio" / f"{name}.wav").touch()

    def read(text):
        (tmp_path / "list.csv").write_bytes(text.encode())
        return read_manifest(tmp_path / "list.csv")

    return read


def test_a_clean_manifest(read, tmp_path):
    first, second = read(CLEAN).pool
    assert (first.id, first.speaker, first.text) == ("a_1", "Ann Lee", "Yes, please")
    assert (second.speaker, second.sex, second.emotion) == ("007", "m", "ang")
    assert second.path == tmp_path / "my audio" / "b.wav"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace('"Yes; please"', "Yes, please"),
        CLEAN.replace(",", "\t").replace('"Yes\t', '"Yes, '),
        CLEAN.replace("path,speaker,sex,text", " File Name , SPEAKER ,Gender,Transcript"),
        "Interviews, spring\n\n" + CLEAN.replace("\n", ",,\n,,,,\n\n"),
        CLEAN.replace("audio/", "audio\\").replace(",f,", ",Female,").replace("hap", "Happy"),
    ],
)
def test_ordinary_variations_read_the_same(read, text):
    assert read(text) == read(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("b.wav", "c.wav", "line 3: there is no audio file"),
        ("b.wav", "a 1.wav", "line 3: the file .* is also on line 2"),
        (",007,", ",,", "line 3: the speaker is missing"),
        (",m,", ",x,", "line 3: the sex 'x' is not one of"),
        ("007", "Ann Lee", "line 3: an earlier row gives 'Ann Lee' another sex"),
        ('"Yes, please"', "Yes, please", "line 2: has 6 cells"),
        ('please"', "please", "line 2: a quoted cell"),
        ("speaker", "who", "no header row with the columns path and speaker"),
        ("emotion", "gender", "line 1: two columns give the sex"),
    ],
)
def test_mistakes_name_the_line_and_the_cause(read, old, new, message):
    with pytest.raises(AnonkitError, match=message):
        read(CLEAN.replace(old, new))


def test_roles_are_given_to_all_or_only_to_training(read):
    rows = "path,speaker,role\nmy audio/a 1.wav,a,{}\nmy audio/b.wav,b,\n"
    assert [u.id for u in read(rows.format("Train")).training] == ["a_1"]
    with pytest.raises(AnonkitError, match="line 3: the role is missing"):
        read(rows.format("enrol"))


@given(st.text("ab ,;\t\"'\n=é"), st.sampled_from(",;\t"), st.sampled_from(["\n", "\r\n"]))
def test_any_transcript_survives_any_dialect(read, words, delimiter, ending):
    text = io.StringIO()
    rows = [["text", "path", "speaker"], [words, "my audio/b.wav", "s"]]
    csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows(rows)
    assert read(text.getvalue()).pool[0].text == (" ".join(words.split()) or None)
