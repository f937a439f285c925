import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from anonkit_neural.voices import VoicePool


@given(st.integers(0, 2**64), st.integers(4, 80))
def test_a_pseudo_voice_is_nobodys(seed, pool):
    weights = VoicePool(None, torch.linspace(-1, 1, pool)).blend_weights(
        np.random.default_rng(seed)
    )
    assert weights.sum() == pytest.approx(1)
    assert (weights > 0).sum() == 4
    assert weights.max() <= 0.4


def test_voices_range_from_deep_to_high():
    pitches, rng = torch.linspace(-1, 1, 64), np.random.default_rng(0)
    drawn = torch.stack([VoicePool(None, pitches).blend_weights(rng) @ pitches for _ in range(200)])
    assert drawn.std() > 0.85 * pitches.std()
