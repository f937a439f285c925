import torch
from hypothesis import given
from hypothesis import strategies as st

from anonkit_neural import spectra
from anonkit_neural.pitch import track_pitch


def buzz(f0):
    phase = 2 * torch.pi * f0.double().cumsum(0) / 16000
    return spectra.normalize(sum(torch.sin(k * phase) / k for k in range(1, 9)).float()[None])


@given(st.floats(80, 450), st.floats(0.9, 1.2))
def test_a_glide_is_followed(start, rise):
    f0 = torch.linspace(start, start * rise, 8000)
    pitch = track_pitch(buzz(f0))
    assert pitch.voiced[0, 3:-3].all()
    torch.testing.assert_close(pitch.f0[0, 3:-3], f0[::160][3:-3], rtol=0.01, atol=0)


def test_noise_and_silence_are_unvoiced_but_still_have_a_pitch():
    noise = torch.randn(16000, generator=torch.Generator().manual_seed(0))
    pitch = track_pitch(torch.stack([0.1 * noise, 0 * noise]))
    assert not pitch.voiced.any()
    assert pitch.channels().isfinite().all()
