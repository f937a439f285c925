import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from anonkit_diffanon import timing

SPEECH, PAUSE, MUTED = 0.1, 1e-4, 0.0
parts = st.lists(
    st.tuples(st.sampled_from([SPEECH, PAUSE, MUTED]), st.integers(1, 60)), min_size=1, max_size=8
)


def durations_of(parts, seed=0):
    rng = np.random.default_rng(seed)
    levels = np.repeat(*zip(*parts, strict=True))
    samples = torch.tensor(levels[:, None] * rng.normal(size=(len(levels), 320))).float()
    content = torch.tensor(rng.normal(size=(1, len(levels), 4))).float()
    return levels, timing.new_durations(
        content, torch.tensor(levels < SPEECH), samples.view(1, -1), rng
    )


@given(parts)
def test_the_length_and_muted_spans_stay_and_nothing_is_dropped(parts):
    levels, durations = durations_of(parts)
    ends = durations.cumsum()
    assert durations.min() > 0
    assert ends[-1] == pytest.approx(len(levels))
    assert ends[levels == MUTED] == pytest.approx(np.flatnonzero(levels == MUTED) + 1)


def test_a_long_pause_does_not_stay_longer_than_a_short_one():
    clip = [(SPEECH, 80), (PAUSE, 12), (SPEECH, 80), (PAUSE, 60), (SPEECH, 80)]
    drawn = np.mean([durations_of(clip, seed)[1] for seed in range(40)], 0)
    assert drawn[80:92].sum() == pytest.approx(drawn[172:232].sum(), rel=0.25)


@given(parts)
def test_content_and_frames_move_together_and_in_order(parts):
    _, durations = durations_of(parts)
    steps = torch.arange(len(durations)).float()[None, :, None]
    moved = timing.retime(steps, durations).flatten()
    frames = timing.retime(steps.repeat_interleave(2, 1), durations).view(-1, 2)
    assert (moved.diff() >= 0).all()
    assert (frames[:, 0] <= moved + 1).all()
    assert (frames[:, 1] >= moved - 1).all()
    assert torch.equal(timing.retime(steps, np.ones(len(durations))), steps)
