"""Channels, turns and muting."""

from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import anonkit
from anonkit import AnonkitError, Pipeline, Turn, write_turns
from anonkit.annotations.model import Annotations

KEY = "a key that is long enough"


def noise(seconds, seed=0, rate=16000):
    return np.random.default_rng(seed).normal(0, 0.05, round(seconds * rate)).astype(np.float32)


def test_each_speaker_keeps_a_voice_and_unlabelled_speech_gets_another(tones, voice_at):
    turns = [Turn(0, 7, "ann"), Turn(6, 9, "bob"), Turn(13, 16, "ann"), Turn(14, 15, "bob")]
    made = tones(key=KEY).anonymize(noise(16), 16000, turns=turns)
    ann, bob, nobody = (
        {voice_at(made, at) for at in times}
        for times in ([0.5, 3.4, 5.7, 13, 15.1], [6.1, 9.2, 14.4], [10, 12])
    )
    assert len(ann) == len(bob) == len(nobody) == 1
    assert len(ann | bob | nobody) == 3


@pytest.mark.parametrize(("voices", "count"), [("auto", 2), ("utterance", 4), ("one", 1)])
def test_a_name_is_the_same_voice_in_every_file(tones, voice_at, voices, count):
    heard = set()
    for seed, (first, second) in enumerate([("ann", "bob"), ("bob", "ann")]):
        turns = [Turn(0, 1, first), Turn(1, 2, second)]
        made = tones(key=KEY, voices=voices).anonymize(noise(2, seed), 16000, turns=turns)
        heard |= {(turn.speaker, voice_at(made, turn.start + 0.3)) for turn in turns}
    assert len({voice for _, voice in heard}) == count
    assert len(heard) == (4 if voices == "utterance" else 2)


def test_a_name_is_the_same_voice_as_a_turn_a_channel_and_a_folder(tones, voice_at):
    pair = np.stack([noise(1, 1), noise(1, 2)], axis=1)
    made = [
        tones(key=KEY).anonymize(noise(1), 16000, turns=[Turn(0, 1, "ann")]),
        tones(key=KEY).anonymize(pair, 16000, channels=", ann")[:, 1],
        tones(key=KEY, voices="speaker").anonymize(noise(1, 3), 16000, speaker="ann"),
    ]
    assert len({voice_at(samples, 0.3) for samples in made}) == 1


spans = st.tuples(st.integers(0, 3000), st.integers(0, 1500)).map(
    lambda pair: (pair[0] / 1000, sum(pair) / 1000 + 0.001)
)
turn_lists = st.lists(st.builds(lambda span, who: Turn(*span, who), spans, st.sampled_from("abc")))


@given(turns=turn_lists, rate=st.sampled_from([8000, 16000, 44100]))
def test_whatever_the_turns_every_sample_is_made_and_stays_in_place(make_method, turns, rate):
    source = noise(3, rate=rate)
    silent = Pipeline(make_method(lambda x, rng: 0 * x)).anonymize(source, rate, turns=turns)
    assert silent.shape == source.shape
    assert not silent.any()
    source[rate : 2 * rate] *= 0.01
    hiss = make_method(lambda x, rng: x * rng.choice([-1, 1], len(x)))
    made = Pipeline(hiss).anonymize(source, rate, turns=turns)
    loudness = made[: 3 * rate].reshape(150, -1).std(axis=1)
    assert loudness[51:99].max() < 0.1 * min(loudness[:49].min(), loudness[101:].min())


@given(turns=turn_lists)
def test_voices_change_in_order_whatever_the_order_of_turns(turns):
    stretches = Annotations.of(turns, (), "mix").stretches(3.0)
    assert stretches == Annotations.of(turns[::-1], (), "mix").stretches(3.0)
    assert stretches[0][0] == 0
    for (start, name), (end, other) in pairwise([*stretches, (3.0, "the end")]):
        assert end - start >= 0.1
        assert name != other


def test_each_channel_comes_out_as_it_would_alone(command, put_audio, speech, monkeypatch):
    monkeypatch.setenv("ANONKIT_KEY", KEY)
    sides = [speech[:40000], speech[50000:90000] / 4, np.zeros(40000)]
    put_audio("call.wav", np.stack(sides, axis=1), 8000, subtype="FLOAT")
    assert not command(
        "run", "call.wav", "-o", "a.flac", "-m", "mcadams", "--channels=split"
    ).status
    alone = [anonkit.anonymize(side, 8000, "mcadams") for side in sides]
    np.testing.assert_allclose(soundfile.read("a.flac")[0].T, alone, atol=2**-15)


@given(mute=st.lists(spans, min_size=1, max_size=3), rate=st.sampled_from([8000, 16000, 44100]))
def test_muted_spans_are_silent_and_never_reach_the_method(make_method, mute, rate):
    pipeline = Pipeline(make_method(lambda x, rng: rng.normal(size=len(x))))
    made, times = (
        pipeline.anonymize(noise(3, rate=rate), rate, mute=mute),
        np.arange(3 * rate) / rate,
    )
    outside = np.min([np.maximum(start - times, times - end) for start, end in mute], axis=0)
    assert not made[outside <= 0].any()
    assert made[outside > 0.005].all()

    heard = []
    listener = make_method(lambda x, rng: heard.append(x) or x[::-1])
    Pipeline(listener).anonymize(noise(3), 16000, mute=mute)
    for samples in heard:
        assert not any(samples[round(a * 16000) : round(b * 16000)].any() for a, b in mute)


@pytest.fixture
def archive(put_audio, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["day 1", "x/day2"]):
        put_audio(f"in/{name}.flac", noise(2, seed))
    (tmp_path / "labels/x").mkdir(parents=True)
    write_turns("labels/day 1.txt", [Turn(0, 1, "ann"), Turn(1, 2, "bob")], "day 1")
    write_turns("labels/x/day2.rttm", [Turn(0, 1, "bob"), Turn(1, 2, "ann")], "day2")
    write_turns("all.rttm", anonkit.read_turns("labels/day 1.txt"), "Day 1")
    with (tmp_path / "all.rttm").open("a") as file:
        file.write((tmp_path / "labels/x/day2.rttm").read_text())


@pytest.mark.parametrize("turns", ["labels", "all.rttm"])
def test_each_file_of_a_folder_finds_its_turns(archive, tones, voice_at, turns):
    first, second = (
        [voice_at(anonkit.read_audio(path, 16000), at) for at in (0.3, 1.3)]
        for path in anonkit.run("in", "out", tones(key=KEY), turns=turns).written
    )
    assert first == second[::-1] != second


def test_mute_takes_spans_files_and_folders(archive, command, tmp_path):
    (tmp_path / "names").mkdir()
    (tmp_path / "names/day2.txt").write_text("0:01.5-0:02\n")
    (tmp_path / "more.csv").write_text("file,start,end\nday 1.flac,1,1.5\n")
    flags = "-m", "mcadams", "-o", "out", "--mute", "0-0.5", "--mute", "names", "--mute", "more.csv"
    assert command("run", "in", *flags).status == 0
    audible = [
        list(soundfile.read(f"out/{name}.wav")[0].reshape(4, -1).any(axis=1))
        for name in ("day 1", "x/day2")
    ]
    assert audible == [[False, True, False, True], [False, True, True, False]]


@pytest.mark.parametrize(
    ("source", "settings", "cause"),
    [
        ("in", {"turns": "labels/x"}, "has no turns for in/day 1.flac"),
        ("in", {"turns": "labels/day 1.txt"}, "does not say which recording"),
        ("in", {"turns": [Turn(0, 1, "ann")]}, "goes with one recording"),
        ("in", {"mute": "misnamed"}, "spans for 'day3' fit no single input"),
        ("in", {"mute": "in"}, "holds no files of spans"),
        ("in/x", {"mute": "empty.txt"}, "empty.txt: lists no spans"),
        ("in/x", {"turns": "twice"}, "are of the same recording"),
        ("in/x", {"turns": "gone.rttm"}, "gone.rttm: No such file"),
        ("in/x", {"mute": "names.txt"}, "names.txt: no such file, and not a span"),
        ("in/x", {"mute": (1, 2)}, "a list of .start, end. pairs"),
        ("in/x", {"turns": [(0, 1, "ann")]}, "a list of anonkit.Turn"),
        ("in/x", {"mute": [(2, 1)]}, "cannot mute from 2 s to 1 s"),
        ("in/x", {"mute": "1:00-1:02"}, "ends at 2.0 s, but a span to mute starts at 60.0 s"),
        ("in/x", {"turns": [Turn(9, 10, "ann")]}, "but a turn starts at 9.0 s"),
        ("in/x", {"channels": "ann,bob"}, "has 1 channel, but 2 were named"),
        ("in/x", {"channels": "stereo"}, "channels must be mix, split"),
        ("in/x", {"channels": "split", "turns": "all.rttm"}, "not by both"),
    ],
)
def test_labels_that_do_not_fit_are_refused(archive, tones, tmp_path, source, settings, cause):
    for name in ("misnamed/day 1.txt", "misnamed/day3.txt", "twice/day2.txt", "twice/day2.rttm"):
        write_turns(name, [Turn(0, 1, "ann")], "any")
    write_turns("empty.txt", [], "any")
    with pytest.raises(AnonkitError, match=cause):
        anonkit.run(source, "out", tones(), **settings)
    assert not list(tmp_path.glob("out/**/*.wav"))
