from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonkit import read_turns
from anonkit.audio import Recording
from anonkit.check import diarization
from anonkit.check.diarization import Window, find_turns, hear_windows
from anonkit.check.scale import Scale
from anonkit.evaluation import unit

RATE = 16000
SCALE = Scale(np.zeros(64), 0.6)


def speaker_at(turns, time):
    return next((turn.speaker for turn in turns if turn.start <= time < turn.end), None)


def windows_of(order, each=6):
    """Turns of `each` windows, with a noisy vector for each speaker."""
    noise = np.random.default_rng(0).normal(0, 0.06, (each * len(order), 64))
    vectors = unit(np.eye(64)[np.repeat(np.array(order, int), each)] + noise)
    return [Window(0.75 * n, 0.75 * (n + 1), vector) for n, vector in enumerate(vectors)]


def test_the_real_models_follow_a_conversation(listener, say):
    parts = [say(voice, n, n + 1) for n in (0, 2) for voice in ("af_heart", "bm_george")]
    pause = np.random.default_rng(0).normal(0, 0.001, 2 * RATE).astype(np.float32)
    samples = np.concatenate([*parts[:2], pause, *parts[2:]])
    edges = np.cumsum([0, *map(len, [*parts[:2], pause, *parts[2:]])]) / RATE
    with ThreadPoolExecutor(1) as pool:
        scale = Scale.measure(listener, pool)
        # Quiet, and with one channel inverted.
        recording = Recording.from_array(0.05 * np.c_[samples, -samples], RATE)
        windows = hear_windows(recording, listener, pool)
    for speakers in (None, 2):
        turns = find_turns(windows, scale, speakers)
        heard = [speaker_at(turns, (start + end) / 2) for start, end in pairwise(edges)]
        assert heard == ["speaker1", "speaker2", None, "speaker1", "speaker2"]
    alone = [window for window in windows if speaker_at(turns, window.start) == "speaker1"]
    assert {turn.speaker for turn in find_turns(alone, scale)} == {"speaker1"}


@given(st.lists(st.integers(0, 4), max_size=12), st.booleans())
def test_distinct_voices_are_recovered(order, counted):
    turns = find_turns(windows_of(order), SCALE, len(set(order)) if counted else None)
    names = {who: f"speaker{n}" for n, who in enumerate(dict.fromkeys(order), 1)}
    heard = [speaker_at(turns, 4.5 * n + 2) for n in range(len(order))]
    assert heard == [names[who] for who in order]
    assert all(a.end <= b.start and a.speaker != b.speaker for a, b in pairwise(turns))


@given(st.integers(0, 4), st.none() | st.integers(1, 6))
def test_a_scrap_of_speech_is_no_error(count, speakers):
    turns = find_turns(windows_of([0], count), SCALE, speakers)
    assert sum(turn.end - turn.start for turn in turns) == 0.75 * count


def test_a_long_recording_is_grouped_from_a_sample(monkeypatch):
    windows = windows_of([0, 1, 2] * 10)
    whole = find_turns(windows, SCALE)
    monkeypatch.setattr(diarization, "_MOST_GROUPED", 40)
    assert find_turns(windows, SCALE) == whole


@pytest.mark.parametrize("name", ["turns.rttm", "labels.txt"])
def test_run_takes_what_diarize_writes(command, ear, put_audio, talk, name):
    put_audio("my talk.wav", talk)
    assert command("diarize", "my talk.wav", "-o", name, "--speakers", 2).out == f"{name}\n"
    assert {turn.speaker for turn in read_turns(name)} == {"speaker1", "speaker2"}
    assert command("run", "my talk.wav", "--turns", name, "-m", "mcadams").status == 0


def test_corrected_turns_are_not_overwritten_by_default(command, ear, put_audio, tmp_path):
    put_audio("a.wav", np.zeros(RATE))
    (tmp_path / "a.rttm").write_text("corrected")
    result = command("diarize", "a.wav")
    assert result.out == "a-2.rttm\n"
    assert "No speech was found" in result.err
    assert "--force replaces them" in command("diarize", "a.wav", "-o", "a.rttm").err
    assert (tmp_path / "a.rttm").read_text() == "corrected"
    assert "end in .rttm or .txt" in command("diarize", "a.wav", "-o", "a.wav").err
    assert command("diarize", "a.wav", "-o", "a.rttm", "--force").status == 0
    assert (tmp_path / "a.rttm").read_text() == ""


def test_a_folder_goes_on_past_a_bad_file_and_resumes(command, ear, put_audio, tmp_path):
    put_audio("in/x/b.flac")
    (tmp_path / "in/a.wav").write_text("not audio")
    result = command("diarize", "in")
    assert (result.status, result.out) == (1, "in-turns\n")
    assert "a.wav: not an audio file" in result.err
    put_audio("in/a.wav")
    assert "Kept the turns that 1" in command("diarize", "in", "-o", "in-turns").err
    assert command("run", "in", "--turns", "in-turns", "-m", "mcadams").status == 0
