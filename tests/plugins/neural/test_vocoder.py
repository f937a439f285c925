import pytest
import torch

from anonkit_neural import spectra
from anonkit_neural.pitch import track_pitch
from anonkit_neural.vocoder.network import load_vocoder
from anonkit_neural.vocoder.recipe import SHIPPED, SHIPPED_CAUSAL


@pytest.mark.parametrize("path", [SHIPPED, SHIPPED_CAUSAL])
def test_the_shipped_vocoders_rebuild_spectrum_and_pitch_but_not_the_waveform(speech, path):
    samples = spectra.normalize(torch.from_numpy(speech)[None, :48000])
    mel, pitch = spectra.log_mel(samples), track_pitch(samples)
    noise = torch.randn(samples.shape, generator=torch.Generator().manual_seed(0))
    made = load_vocoder(path, torch.device("cpu"))(mel, pitch, noise)

    assert (spectra.log_mel(made) - mel)[mel > -5].abs().mean() < 0.3
    heard = track_pitch(made)
    both = (heard.voiced * pitch.voiced) > 0
    assert both.sum() > 0.9 * pitch.voiced.sum()
    assert (heard.f0 / pitch.f0 - 1)[both].abs().median() < 0.01
    assert torch.cat([made, samples]).corrcoef()[0, 1].abs() < 0.5


@pytest.mark.parametrize(("path", "causal"), [(SHIPPED, False), (SHIPPED_CAUSAL, True)])
def test_only_the_causal_vocoder_ignores_later_frames(speech, path, causal):
    samples = spectra.normalize(torch.from_numpy(speech)[None, :16000])
    mel, pitch, vocoder = spectra.log_mel(samples), track_pitch(samples), load_vocoder(path)
    changed = torch.cat([mel[:, :60], mel[:, :40]], 1)
    before, after = (vocoder.controls(frames, pitch)[:, :60] for frames in (mel, changed))
    assert torch.allclose(before, after, atol=1e-5) == causal
