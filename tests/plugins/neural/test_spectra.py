import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers.audio_utils import mel_filter_bank

from anonkit_neural import spectra


@given(st.integers(1, 40), st.integers(0, 1000))
def test_istft_undoes_stft(hops, seed):
    samples = torch.randn(2, hops * spectra.HOP, generator=torch.Generator().manual_seed(seed))
    torch.testing.assert_close(spectra.istft(spectra.stft(samples)), samples, atol=1e-5, rtol=0)


def test_mel_filters_are_the_ones_whisper_was_trained_on():
    theirs = mel_filter_bank(201, 80, 0, 8000, 16000, "slaney", "slaney")
    ours = spectra.mel_filters(400, 80, torch.device("cpu"))
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


@given(st.floats(1e-4, 10), st.integers(0, 20))
def test_normalizing_ignores_gain_and_pauses(speech, gain, seconds):
    clean = torch.from_numpy(speech)[None, :32000]
    padded = torch.nn.functional.pad(gain * clean, (0, seconds * 16000))
    expected = spectra.normalize(clean)
    torch.testing.assert_close(spectra.normalize(padded)[:, :32000], expected, rtol=0.02, atol=1e-4)


@pytest.mark.parametrize("f0", [110, 220])
def test_the_template_has_the_ripple_of_a_real_buzz(f0):
    phase = 2 * torch.pi * f0 * torch.arange(16000) / 16000
    buzz = sum(torch.cos(k * phase) for k in range(1, 7900 // f0))
    template = spectra.harmonic_template(torch.tensor([[f0]]), torch.ones(1, 1))
    pair = torch.stack([spectra.log_mel(buzz[None])[0, 50, 1:40], template[0, 0, 1:40]])
    assert pair.corrcoef()[0, 1] > 0.9
