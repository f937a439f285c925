from pathlib import Path
from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anonkit
from anonkit import AnonkitError, Turn
from anonkit.audio import Recording
from anonkit.corpus.model import Segment
from anonkit.pipeline.jobs import Job
from anonkit.pipeline.segments import SegmentReader


@pytest.fixture
def recording(put_audio, speech, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = put_audio("data/r.wav", np.resize(speech[8000:40000], 160000))
    Path("data/wav.scp").write_text("r r.wav\n")
    Path("data/segments").write_text("u1 r 0.5 3.0\nu2 r 3.5 7.0\nu3 r 8 -1\n")
    Path("data/text").write_text("u1 HELLO\nu2 HER NAME WAS MADGE\nu3 GOODBYE\n")
    return path


@given(st.lists(st.tuples(st.integers(0, 150000), st.integers(1, 10000)), max_size=6))
def test_segments_are_exact_in_any_order(recording, spans):
    whole, reader, stop = anonkit.read_audio(recording, 16000), SegmentReader(2), Event()
    for start, length in spans:
        job = Job(recording, Path(), segment=Segment("r", start / 16000, (start + length) / 16000))
        np.testing.assert_array_equal(reader.read(job, 16000, stop)[1], whole[start:][:length])


def test_each_segment_becomes_an_utterance_and_the_file_opens_once(recording, tones, monkeypatch):
    opened, from_file = [], Recording.from_file
    with monkeypatch.context() as patch:
        patch.setattr(
            Recording, "from_file", lambda *a, **k: opened.append(a) or from_file(*a, **k)
        )
        anonkit.run("data", "out", tones(workers=1))
    utterances = anonkit.read_corpus("out").utterances
    seconds = {u.id: len(anonkit.read_audio(u.path, 16000)) / 16000 for u in utterances}
    assert seconds == {"u1": 2.5, "u2": 3.5, "u3": 2}
    assert len(opened) == 1


def test_muting_goes_by_the_recordings_time_and_drops_that_text(recording, tones):
    pipeline = tones()
    anonkit.run("data", "out", pipeline)
    for _ in range(2):
        result = anonkit.run("data", "out", pipeline, mute="4-6")
        assert [file.muted for file in result.files] == [(), ((0.5, 2.5),), ()]
        assert Path("out/text").read_text() == "u1 HELLO\nu3 GOODBYE\n"
    samples = anonkit.read_audio("out/wav/u2.wav", 16000)
    assert samples[:7000].any() and samples[41000:].any() and not samples[8000:40000].any()


def test_a_diarizers_label_holds_in_all_segments_of_a_recording(recording, tones, voice_at):
    turns = [Turn(0, 5, "speaker1"), Turn(5, 10, "speaker2")]
    written = anonkit.run(
        "data", "out", tones(key="a key that is long enough"), turns=turns
    ).written
    u1, u2, u3 = (anonkit.read_audio(path, 16000) for path in written)
    assert voice_at(u1, 0.5) == voice_at(u2, 0.5) != voice_at(u2, 2.5) == voice_at(u3, 0.5)


@pytest.mark.parametrize("times", ["11 12", "9 11"])
def test_a_segment_beyond_the_recording_fails(recording, tones, times):
    Path("data/segments").write_text(f"u1 r {times}\n")
    with pytest.raises(AnonkitError, match=r"ends at 10\.0 s"):
        anonkit.run("data", "out", tones())
