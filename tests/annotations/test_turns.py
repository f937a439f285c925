import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonkit import AnonkitError
from anonkit.annotations.turns import Turn, read_turns, write_turns

TURNS = [Turn(0.5, 62.0, "Dr Ann"), Turn(61.25, 64.0, "007")]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "turns").write_bytes(text.encode())
        return read_turns(tmp_path / "turns")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "0.500000\t62.000000\tDr Ann\n61.250000\t64.000000\t007\n",
        "\ufeff0,5\t62\tDr Ann \r\n\\\t100.0\t3000.0\r\n\r\n61,25\t64,0\t007",
        "# by ear\n0:00.5-1:02 Dr  Ann\n0:01:01.25 \u2013 0:01:04 007\n",
        'Start (s),End (s),Speaker\n.5,62,"Dr Ann"\n,,\n61.25,64,007,\n',
        "Interview 3\n,speaker,word,end,start\n0,Dr Ann,hello,1:02,0.5\n1,007,hi,64,61.25\n",
        "start;end;label\n0,5;62;Dr Ann\n61,25;64;007\n",
        "1. 0:00.5-1:02 Dr Ann: at 5: tea\n2. [1:01.25 --> 1:04] 007: yes\n",
        "SPEAKER a 1 0.5 61.5 <NA> <NA> Dr Ann 1 <NA>\nSPEAKER a 1 61.25 2.75 <NA> <NA> 007 1\n",
        ";; made by a diarizer\nSPKR-INFO a 1 <NA> <NA> <NA> unknown 007 <NA>\n"
        "SPEAKER take 2 1 0.50 61.50 <NA> <NA> Dr Ann <NA> <NA>\n"
        "SPEAKER\ttake 2\t1\t61.25\t2.75\t<NA>\t<NA>\t007\t0.93\n",
    ],
)
def test_each_way_of_writing_turns_gives_the_same(read, text):
    assert read(text) == TURNS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0\t1\tann\n3\t2\tbob", "line 2: the end, 2, is not after the start, 3"),
        ("2.0\t2.0\tann", "is not after the start"),
        ("0\t1\t", "line 1: names no speaker"),
        ("ann 0 1", "expected a start and an end"),
        ("-1\t1\tann", "expected a start and an end"),
        ("start,duration,name\n1,2,ann", "no header row with the columns start and end"),
        ("#VALUE!\t2\tann", "line 1: expected"),
        ("start,end,name\n#VALUE!,2,ann", "line 2: #VALUE! is not a time"),
        ("1 0:04 0:07 ann", "more than two times"),
        ("0-1 ann\nstart,end,name\n1,2,bob", "line 1: is a span, but comes before the header"),
        ("start\tend\ttext\n0\t4000\thello", "milliseconds"),
        ("1:75 2:00 ann", "1:75 is not a time"),
        ("0 1e999 ann", "not a stretch"),
        ("SPEAKER a 1 0.5 -1 <NA> <NA> ann <NA> <NA>", "expected 'SPEAKER"),
        ("SPEAKER a 1 0.5 1 <NA> <NA> <NA> <NA> <NA>", "names no speaker"),
        ("SPEAKER a 1 0 1 <NA> <NA> x\nSPEAKER b 1 0 1 <NA> <NA> x", "2 recordings"),
    ],
)
def test_a_bad_line_is_named(read, text, cause):
    with pytest.raises(AnonkitError, match=cause):
        read(text)


def test_a_label_ends_at_its_colon_and_letter_case_does_not_matter(read):
    turns = read("0:00-0:03 One: hello there\n0:03-0:05 Two: and you\n0:05-0:07 one: goodbye\n")
    assert [turn.speaker for turn in turns] == ["One", "Two", "One"]


def test_a_numbered_speaker_is_not_taken_for_a_confidence(read):
    assert read("SPEAKER a 1 0 1 <NA> <NA> Speaker 1 <NA>") == [Turn(0, 1, "Speaker 1")]


def test_turns_are_not_written_under_the_suffix_of_another_format(tmp_path):
    with pytest.raises(AnonkitError, match=r"written as \.rttm"):
        write_turns(tmp_path / "a.srt", TURNS, "a")


@given(
    spans=st.lists(st.tuples(st.integers(0, 10**8), st.integers(1, 10**6)), max_size=5),
    speaker=st.sampled_from(["ann", "1", "1.5", "NA", "访谈者", "O'Neil,J.", "SPEAKER_00"]),
    name=st.sampled_from(["a.rttm", "a.RTTM", "a.txt"]),
)
def test_what_is_written_is_read_back(tmp_path, spans, speaker, name):
    turns = [Turn(start / 1000, (start + length) / 1000, speaker) for start, length in spans]
    write_turns(tmp_path / name, turns, "day 1")
    assert read_turns(tmp_path / name) == turns
