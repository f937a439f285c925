from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonkit import Utterance
from anonkit.bench.cache import Cache
from anonkit.bench.context import BenchContext
from anonkit.bench.datasets import prepare
from anonkit.bench.design import apply_limits, by_speaker, complete
from anonkit.bench.protocol import Limits, Protocol
from anonkit.corpus.split import Split
from anonkit.defaults import DEMO


def pool(sizes):
    return [
        Utterance(f"s{n}-{take}", Path(f"s{n}/chapter{take % 2}/{take}.wav"), f"s{n}", "fm"[n % 2])
        for n, size in enumerate(sizes)
        for take in range(size)
    ]


@given(st.lists(st.integers(1, 9), min_size=2, max_size=26), st.integers(0, 9), st.randoms())
def test_seeded_trials_are_sound_and_ignore_the_order_of_files(sizes, seed, random):
    utterances = pool(sizes)
    split, _ = complete(Split("x", pool=utterances), seed)
    again, _ = complete(Split("x", pool=random.sample(utterances, len(utterances))), seed)
    assert split.trials == again.trials
    assert not {*split.enrolment} & {*split.tests}
    assert not by_speaker(split.training).keys() & by_speaker(split.tests).keys()
    speakers = {u.id: u.speaker for u in split.tests}
    for trial in split.trials:
        assert trial.is_target == (speakers[trial.utterance] == trial.speaker)
        assert trial.speaker in by_speaker(split.enrolment)


def test_trials_cross_chapters_keep_to_one_sex_and_follow_the_seed():
    data = Split("x", pool=pool([12] * 24))
    split, notes = complete(data, 0)
    assert notes[0] == "12 of 24 speakers were set aside to train attackers."
    assert not {u.path.parent for u in split.enrolment} & {u.path.parent for u in split.tests}
    sexes = {key: u.sex for u in split.tests for key in (u.id, u.speaker)}
    assert all(sexes[trial.speaker] == sexes[trial.utterance] for trial in split.trials)
    assert complete(data, 1)[0].trials != split.trials


def test_limits_drop_trials_with_their_utterances():
    limits = Limits(trials_per_speaker=2, training_speakers=3, training_clips=4)
    split = apply_limits(complete(Split("x", pool=pool([12] * 24)), 0)[0], limits, 0)
    assert (len(split.tests), len(split.training)) == (24, 12)
    assert {trial.utterance for trial in split.trials} == {u.id for u in split.tests}


@pytest.mark.slow
def test_training_speech_is_cut_into_distinct_excerpts(tmp_path):
    protocol = Protocol(
        limits=Limits(training_speakers=2, training_clips=6, training_clip_seconds=1)
    )
    training = prepare(protocol, BenchContext(Cache(tmp_path)))[0].dataset.training
    assert len({clip.digest for clip in training}) == 12
    assert len({clip.path for clip in training}) == 8
    assert {len(clip.read()) for clip in training} == {16000}


def test_the_demo_corpus_is_small():
    assert sum(path.stat().st_size for path in DEMO.rglob("*.*")) < 3e6
