import threading
import tracemalloc

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import anonkit
from anonkit import AnonkitError, Pipeline
from anonkit.audio import Recording
from anonkit.pipeline.jobs import Job

KEY = "a key that is long enough"


def level(samples):
    return Recording.from_array(samples, 16000).level


@given(
    length=st.integers(1, 60000),
    rate=st.sampled_from([8000, 11025, 16000, 22050, 44100, 96000]),
    gain=st.floats(0, 30),
)
def test_output_has_the_inputs_length_and_never_clips(make_method, length, rate, gain):
    samples = gain * np.random.default_rng(length).uniform(-1, 1, length)
    output = Pipeline(make_method(longest_clip=1.0)).anonymize(samples, rate)
    assert output.shape == (length,)
    assert output.dtype == np.float32
    assert np.abs(output).max() < 0.999


@pytest.mark.parametrize(("given_db", "expected_db"), [(-50, -30), (-22, -22), (-8, -16)])
@pytest.mark.parametrize("method_gain", [0.2, 300])
def test_the_level_is_kept_within_a_range(make_method, speech, given_db, expected_db, method_gain):
    method = make_method(lambda samples, rng: method_gain * samples[::-1])
    output = Pipeline(method).anonymize(speech * 10 ** ((given_db - level(speech)) / 20), 16000)
    assert level(output) == pytest.approx(expected_db, abs=1)


@pytest.mark.parametrize("hiss", [0, 1e-4])
def test_silence_stays_silent_whatever_the_method_makes_of_it(make_method, hiss):
    babble = make_method(lambda samples, rng: rng.normal(size=len(samples)))
    output = Pipeline(babble).anonymize(np.random.default_rng(0).normal(0, hiss, 16000), 16000)
    assert output.std() <= hiss * 1.1


def test_the_clips_of_a_recording_share_a_voice_and_run_side_by_side(make_method, speech):
    draws, pair = [], threading.Barrier(2, timeout=10)

    def draw(samples, rng):
        draws.append(rng.random())
        if len(draws) <= 2:
            pair.wait()
        return samples[::-1]

    Pipeline(make_method(draw, longest_clip=2.0), workers=2).anonymize(speech, 16000)
    assert len(draws) > 2
    assert len(set(draws)) == 1


def test_files_run_side_by_side(make_method, put_audio, tmp_path):
    three = threading.Barrier(3, timeout=10)

    def meet(samples, rng):
        three.wait()
        return samples[::-1]

    paths = [put_audio(f"{name}.wav") for name in "abc"]
    assert not anonkit.run(paths, tmp_path / "out", Pipeline(make_method(meet), workers=3)).failures


@pytest.mark.parametrize(("quota", "workers"), [("250000 100000", 3), ("max 100000", 8)])
def test_the_default_workers_suit_a_container(make_method, tmp_path, monkeypatch, quota, workers):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr("anonkit.utils.parallel._QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    assert Pipeline(make_method()).workers == workers


def test_two_recordings_of_one_name_get_two_voices(make_method, put_audio, tmp_path):
    draws = []
    method = make_method(lambda samples, rng: draws.append(rng.random()) or samples[::-1])
    for _ in range(2):
        anonkit.run(put_audio("interview.wav"), tmp_path / "out.wav", Pipeline(method, key=KEY))
    assert len(set(draws)) == 2


@pytest.mark.slow
@pytest.mark.parametrize("method", ["mcadams", "pitch-shift"])
def test_keyed_output_depends_on_neither_order_nor_workers(put_audio, tmp_path, method):
    paths = [put_audio(f"{name}.wav") for name in "abcd"]
    one = anonkit.run(paths, tmp_path / "one", method, key=KEY, workers=1)
    two = anonkit.run(paths[::-1], tmp_path / "two", method, key=KEY, workers=4)
    assert [p.read_bytes() for p in one.written] == [p.read_bytes() for p in two.written[::-1]]


def test_arrays_and_files_give_the_same_audio(sample_path, tmp_path):
    pcm, rate = soundfile.read(sample_path, dtype="int16")
    anonkit.run(sample_path, tmp_path / "out.flac", "mcadams", key=KEY, alpha_max=0.6)
    output = anonkit.anonymize(pcm, rate, "mcadams", key=KEY, alpha_max=0.6)
    np.testing.assert_allclose(soundfile.read(tmp_path / "out.flac")[0], output, atol=2**-15)


def test_an_array_with_channels_first_is_refused():
    with pytest.raises(AnonkitError, match=r"\(time, channel\)"):
        anonkit.anonymize(np.zeros((2, 16000)), 16000, "mcadams")


@pytest.mark.slow
def test_memory_does_not_grow_with_length(make_method, put_audio, speech, tmp_path):
    pipeline, peaks = Pipeline(make_method(), workers=1), []
    for minutes in (5, 15):
        source = put_audio("long.wav", np.resize(speech, minutes * 60 * 16000))
        tracemalloc.start()
        anonkit.run(source, tmp_path / "out.wav", pipeline)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert soundfile.info(tmp_path / "out.wav").duration == minutes * 60
    assert peaks[1] < 1.25 * peaks[0]


def test_progress_adds_up_to_the_number_of_files(make_method, sample_path, tmp_path):
    steps = []
    jobs = [Job(sample_path, tmp_path / "a.wav"), Job(tmp_path / "gone", tmp_path / "b.wav")]
    outcomes = Pipeline(make_method(longest_clip=2.0)).process(jobs, steps.append)
    assert [job for job, outcome in outcomes if outcome.error] == jobs[1:]
    assert len(steps) > 4
    assert sum(steps) == pytest.approx(2)


def test_a_with_block_ends_the_threads(make_method, speech):
    before = set(threading.enumerate())
    with Pipeline(make_method()) as pipeline:
        pipeline.anonymize(speech, 16000)
        assert set(threading.enumerate()) - before
    assert not set(threading.enumerate()) - before
    with pytest.raises(AnonkitError, match="closed"):
        pipeline.anonymize(speech, 16000)
