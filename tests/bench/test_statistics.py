from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from anonkit.bench.statistics import estimate, interval, speaker_counts
from anonkit.evaluation import Clip, Figure, Measure

MEASURE = Measure(key="x", label="x", better="higher")


def counts(sexes, seed=0):
    clips = [Clip("", f"s{n:02}", Path(), "", 1, sex) for n, sex in enumerate(sexes)]
    drawn = speaker_counts(clips * 3, 1000, seed)
    return np.stack([drawn[clip.speaker] for clip in clips], 1)


@given(st.lists(st.sampled_from(["f", "m", None]), min_size=2, max_size=30), st.integers(0, 9))
def test_the_first_draw_is_the_data_and_every_speaker_varies(sexes, seed):
    drawn = counts(sexes, seed)
    assert (drawn[0] == 1).all()
    assert drawn.any(1).all()
    assert (drawn.std(0) > 0).all()


def test_intervals_cover_the_truth_about_95_times_in_100():
    drawn, rng = counts("fm" * 20), np.random.default_rng(0)
    bounds = [interval(drawn @ rng.normal(size=40) / drawn.sum(1)) for _ in range(2000)]
    assert 0.92 < np.mean([low < 0 < high for low, high in bounds]) < 0.98


def test_a_small_steady_difference_is_real_and_an_unsteady_one_is_noise():
    drawn, rng = counts("f" * 20), np.random.default_rng(0)
    speakers, jitter = 10 * rng.normal(size=20), rng.normal(size=20)
    own, steady, unsteady = (
        Figure.of(MEASURE, drawn @ (speakers + change) / drawn.sum(1))
        for change in (0, 0.1, jitter - jitter.mean() + 0.1)
    )
    assert estimate(own, {"steady": steady, "unsteady": unsteady}).within_noise_of == ("unsteady",)
