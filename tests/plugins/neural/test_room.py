import pytest
import torch

from anonkit_neural import spectra
from anonkit_neural.room import room_tone


def white(seed):
    return torch.randn(1, 48000, generator=torch.Generator().manual_seed(seed))


def recording(noise):
    """A second of a loud tone, in noise."""
    tone = 0.14 * torch.sin(torch.arange(48000) * 0.1) * (torch.arange(48000) < 16000)
    return tone + noise


@pytest.mark.parametrize("level", [0.005, 0.03])
def test_it_is_as_loud_as_the_background_and_shares_no_sample_with_it(level):
    made = room_tone(recording(level * white(0)), white(1))
    assert made.std() == pytest.approx(level, rel=0.2)
    assert torch.cat([made, white(0)]).corrcoef()[0, 1].abs() < 0.02


def test_a_quiet_room_leaves_no_trace():
    assert not room_tone(recording(0.001 * white(0)), white(1)).any()


def test_a_whine_that_would_mark_the_place_is_not_copied():
    whine = 0.03 * torch.sin(torch.arange(48000) * 1.0)
    made = room_tone(recording(0.01 * white(0) + whine), white(1))
    assert spectra.log_mel(made)[0].mean(0).diff().abs().max() < 0.2


def test_digital_silence_stays():
    source = recording(0.03 * white(0))
    source[:, 30000:33000] = 0
    made = room_tone(source, white(1))
    assert made.any()
    assert not made[:, 30700:32300].any()
