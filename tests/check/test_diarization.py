import numpy as np
import pytest

import anonkit
from anonkit.registry import plugins

RATE = 16000


@pytest.mark.parametrize("name", ["turns.rttm", "labels.txt"])
@pytest.mark.slow
def test_run_takes_what_diarize_writes(command, fake_models, put_audio, talk, name):
    put_audio("my talk.wav", talk)
    assert command("diarize", "my talk.wav", "-o", name, "--speakers", 2).out == f"{name}\n"
    assert {turn.speaker for turn in anonkit.read_turns(name)} == {"speaker1", "speaker2"}
    assert command("run", "my talk.wav", "--turns", name, "-m", "mcadams").status == 0


def test_corrected_turns_are_not_overwritten_by_default(command, fake_models, put_audio, tmp_path):
    put_audio("a.wav", np.zeros(RATE))
    (tmp_path / "a.rttm").write_text("corrected")
    result = command("diarize", "a.wav")
    assert result.out == "a-2.rttm\n"
    assert "No speech was found" in result.err
    assert "--force replaces them" in command("diarize", "a.wav", "-o", "a.rttm").err
    assert (tmp_path / "a.rttm").read_text() == "corrected"
    assert "end in .rttm or .txt" in command("diarize", "a.wav", "-o", "a.wav").err
    assert "standard output" in command("diarize", "a.wav", "-o", "-").err
    assert command("diarize", "a.wav", "-o", "a.rttm", "--force").status == 0
    assert (tmp_path / "a.rttm").read_text() == ""


@pytest.mark.slow
def test_a_folder_goes_on_past_a_bad_file_and_resumes(command, fake_models, put_audio, tmp_path):
    put_audio("in/x/b.flac")
    (tmp_path / "in/a.wav").write_text("not audio")
    result = command("diarize", "in")
    assert (result.status, result.out) == (1, "in-turns\n")
    assert "a.wav: not an audio file" in result.err
    put_audio("in/a.wav")
    assert "Kept the turns that 1" in command("diarize", "in", "-o", "in-turns").err
    assert command("run", "in", "--turns", "in-turns", "-m", "mcadams").status == 0


def test_python_gets_the_turns_of_a_diarizer_chosen_by_name(monkeypatch, put_audio, tmp_path):
    class OneTurn(anonkit.Diarizer):
        name = "one-turn"

        def diarize(self, blocks, speakers=None):
            return [anonkit.Turn(0, sum(map(len, blocks)) / RATE, "<i>")]

    monkeypatch.setitem(plugins().classes["diarizer"], OneTurn.name, OneTurn)
    monkeypatch.chdir(tmp_path)
    path = put_audio("a.wav")
    result = anonkit.diarize(path, diarizer="one-turn")
    assert result.turns == {path: [anonkit.Turn(0, 1, "<i>")]}
    assert "<td>0:01.0</td><td>&lt;i&gt;</td>" in result._repr_html_()
    assert list(tmp_path.iterdir()) == [path]
