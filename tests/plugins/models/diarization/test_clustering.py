from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anonkit
from anonkit.defaults import DEMO
from anonkit.evaluation import unit
from anonkit_models.diarization import clustering
from anonkit_models.diarization.clustering import Window, cluster_windows

CALIBRATION = anonkit.SimilarityCalibration(np.zeros(64), 0.6)
RATE = 16000


def speaker_at(turns, time):
    return next((turn.speaker for turn in turns if turn.start <= time < turn.end), None)


def windows_of(order, each=6):
    """Turns of `each` windows, with a noisy vector for each speaker."""
    noise = np.random.default_rng(0).normal(0, 0.06, (each * len(order), 64))
    vectors = unit(np.eye(64)[np.repeat(np.array(order, int), each)] + noise)
    return [Window(0.75 * n, 0.75 * (n + 1), vector) for n, vector in enumerate(vectors)]


@pytest.mark.download
def test_the_real_models_follow_a_conversation():
    def say(voice, first):
        paths = (DEMO / "audio" / f"{voice}-trial{n}.opus" for n in (first, first + 1))
        return np.concatenate([anonkit.read_audio(path, RATE) for path in paths])

    parts = [say(voice, n) for n in (0, 2) for voice in ("af_heart", "bm_george")]
    parts.insert(2, np.random.default_rng(0).normal(0, 0.001, 2 * RATE).astype(np.float32))
    edges = np.cumsum([0, *map(len, parts)]) / RATE
    diarizer = anonkit.load_model("diarizer", speaker_model="builtin")
    for speakers in (None, 2):
        turns = diarizer.diarize(iter(parts), speakers)
        found = [speaker_at(turns, (start + end) / 2) for start, end in pairwise(edges)]
        assert found == ["speaker1", "speaker2", None, "speaker1", "speaker2"]
    assert {turn.speaker for turn in diarizer.diarize([parts[0], parts[3]])} == {"speaker1"}


@given(st.lists(st.integers(0, 4), max_size=12), st.booleans())
def test_distinct_voices_are_recovered(order, counted):
    turns = cluster_windows(windows_of(order), CALIBRATION, len(set(order)) if counted else None)
    names = {who: f"speaker{n}" for n, who in enumerate(dict.fromkeys(order), 1)}
    found = [speaker_at(turns, 4.5 * n + 2) for n in range(len(order))]
    assert found == [names[who] for who in order]
    assert all(a.end <= b.start and a.speaker != b.speaker for a, b in pairwise(turns))


@given(st.integers(0, 4), st.none() | st.integers(1, 6))
def test_very_little_speech_is_no_error(count, speakers):
    turns = cluster_windows(windows_of([0], count), CALIBRATION, speakers)
    assert sum(turn.end - turn.start for turn in turns) == 0.75 * count


def test_a_long_recording_is_grouped_from_a_sample(monkeypatch):
    windows = windows_of([0, 1, 2] * 10)
    whole = cluster_windows(windows, CALIBRATION)
    monkeypatch.setattr(clustering, "_MAX_CLUSTERED", 40)
    assert cluster_windows(windows, CALIBRATION) == whole
