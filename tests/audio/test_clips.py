import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from anonkit.audio.clips import join, split, split_at


@given(length=st.integers(1, 100000), pieces=st.integers(1, 20), longest=st.floats(0.5, 3))
def test_join_undoes_split_however_the_audio_arrives(length, pieces, longest):
    samples = np.random.default_rng(length).normal(size=length).astype(np.float32)
    clips = list(split(np.array_split(samples, pieces), 16000, longest))
    assert [len(c) for c in clips] == [len(c) for c in split([samples], 16000, longest)]
    assert max(map(len, clips)) <= longest * 16000
    np.testing.assert_array_equal(np.concatenate(list(join(clips, 16000))), samples)


@given(tenths=st.sets(st.integers(1, 39), max_size=8), pieces=st.integers(1, 20))
def test_each_change_of_speaker_gets_a_cut(tenths, pieces):
    samples, changes = np.arange(64000, dtype=np.float32), sorted(t / 10 for t in tenths)
    clips = list(split_at(np.array_split(samples, pieces), 16000, 1.0, changes))
    for passed, clip in clips:
        assert len(clip) <= 16000
        assert set(np.searchsorted(changes, clip[161:-161] / 16000)) == {passed}
    np.testing.assert_array_equal(np.concatenate(list(join((c for _, c in clips), 16000))), samples)


def test_a_cut_falls_in_the_pause_and_not_in_a_short_closure():
    samples = np.random.default_rng(0).normal(size=15 * 16000).astype(np.float32)
    samples[96000:96800] = 0
    samples[112000:118000] *= 0.01
    first, _ = split([samples], 16000, 10)
    assert 112000 < len(first) < 118000


def test_clips_that_disagree_join_without_a_step():
    joined = np.concatenate(list(join([np.full(1000, 0.5), np.full(1000, -0.5)], 16000)))
    assert np.abs(np.diff(joined)).max() < 0.005
