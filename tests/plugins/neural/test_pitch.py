import torch
from hypothesis import given
from hypothesis import strategies as st

from anonkit_neural import spectra
from anonkit_neural.analysis import prosody_features
from anonkit_neural.pitch import track_pitch


def buzz(hertz):
    phase = 2 * torch.pi * hertz.double().cumsum(0) / 16000
    return spectra.normalize(sum(torch.sin(k * phase) / k for k in range(1, 9)).float()[None])


@given(st.floats(80, 450), st.floats(0.9, 1.2))
def test_a_glide_is_followed(start, rise):
    hertz = torch.linspace(start, start * rise, 8000)
    pitch = track_pitch(buzz(hertz))
    assert pitch.voiced[0, 3:-3].all()
    torch.testing.assert_close(pitch.hertz[0, 3:-3], hertz[::160][3:-3], rtol=0.01, atol=0)


def test_noise_and_silence_are_unvoiced_but_still_have_a_pitch():
    noise = torch.randn(16000, generator=torch.Generator().manual_seed(0))
    pitch = track_pitch(torch.stack([0.1 * noise, 0 * noise]))
    assert not pitch.voiced.any()
    assert pitch.channels().isfinite().all()


def test_prosody_does_not_tell_a_deep_voice_from_a_high_one():
    tune = 2 ** (0.3 * torch.sin(torch.linspace(0, 9, 32000)))
    low, high = (prosody_features(x, track_pitch(x)) for x in (buzz(100 * tune), buzz(230 * tune)))
    assert (low - high)[:, 5:-5].abs().max() < 0.1
    assert low[..., 0].std() > 0.8
