from pathlib import Path

import pytest

from anonkit import AnonkitError, Turn
from anonkit.annotations.matching import UNNAMED, find_mute, find_turns

A, B = (Path("in/a.wav"), "a"), (Path("in/day 2/b.wav"), "day 2/b")
SRT = "1\n00:00:04,000 --> 00:00:07,000\nher name\n"


@pytest.fixture
def folder(tmp_path):
    def folder(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return folder


def test_every_file_in_a_folder_of_spans_is_applied(folder):
    files = {
        "a.srt": SRT,
        "a.wav.md": "8-9",
        "day 2/B.txt": "1 2",
        "more.csv": "file,start,end\nb,3,4",
    }
    files |= {"a.wav": "audio", "Thumbs.db": "x", ".DS_Store": "x"}
    assert find_mute(folder(files), [A, B]) == [[(4, 7), (8, 9)], [(1, 2), (3, 4)]]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": "1 2", "b.txt": "1 2", "c.txt": "1 2"}, "'c' fit no single input"),
        ({"a.docx": "PK", "b.txt": "1 2"}, r"a\.docx, line 1"),
        ({"a.csv": "file,start,end\nb.wav,4,7"}, "lists spans of 'b.wav'"),
        ({"a.rttm": "NOSCORE a 1 4 3 <NA> <NA> <NA> <NA>"}, "line 1"),
        ({}, "holds no files"),
    ],
)
def test_a_file_that_cannot_be_applied_is_refused(folder, files, cause):
    with pytest.raises(AnonkitError, match=cause):
        find_mute(folder(files), [A, B])


@pytest.mark.parametrize(
    "text",
    [
        "file,start,end\nb.wav,4,7",
        "Session,start,end\nb.wav,4,7",
        "4,7,b.wav",
        "Audio file,start,end\nb.wav,4,7",
        "file,start,end\na.wav,1,2\nb.wav,4,7",
        "file,start,end\nelsewhere/a.wav,4,7",
        "SPEAKER b 1 4 3 <NA> <NA> x <NA> <NA>",
    ],
)
def test_spans_of_another_recording_are_refused(folder, text):
    with pytest.raises(AnonkitError, match="fit no single input"):
        find_mute(folder({"list.csv": text}) / "list.csv", [A])


def test_a_recording_may_be_named_in_several_ways(folder):
    text = "file,start,end\na,1,2\nA.WAV,3,4\n.\\in\\a.wav,5,6\nday_2/b,7,8"
    found = find_mute(folder({"list.csv": text}) / "list.csv", [A, B])
    assert found == [[(1, 2), (3, 4), (5, 6)], [(7, 8)]]


def test_a_name_that_fits_two_recordings_is_refused(folder):
    with pytest.raises(AnonkitError, match="fit no single input"):
        find_mute(folder({"b.txt": "1 2"}), [B, (Path("in/day 3/b.wav"), "day 3/b")])


def test_an_array_takes_the_spans_of_any_one_recording(folder):
    path = folder({"list.csv": "file,start,end\nb.wav,4,7"}) / "list.csv"
    assert find_mute(path, UNNAMED) == [[(4, 7)]]


def test_audacity_labels_may_hold_numbers_and_an_argument_several_spans(folder):
    path = folder({"labels.txt": "4.000000\t7.000000\t555-1234\n"}) / "labels.txt"
    assert find_mute([path, "1-2, 8-9"], [A]) == [[(4, 7), (1, 2), (8, 9)]]


def test_a_speaker_has_one_spelling_across_the_recordings_of_a_run(folder):
    files = {
        "a.txt": "0 1 ann",
        "b.vtt": "WEBVTT\n\n00:00.000 --> 00:01.000\n<v Ann>hi",
        "c.txt": "?",
    }
    assert find_turns(folder(files), [A, B]) == [[Turn(0, 1, "Ann")]] * 2


def test_every_recording_needs_one_file_of_turns(folder):
    with pytest.raises(AnonkitError, match=r"has no turns for .*b\.wav"):
        find_turns(folder({"a.txt": "0 1 ann"}), [A, B])
    with pytest.raises(AnonkitError, match="keep one"):
        find_turns(folder({"a.srt": SRT}), [A])
