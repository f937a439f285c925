import torch

from anonkit_neural import spectra
from anonkit_neural.pitch import track_pitch
from anonkit_neural.vocoder.network import load_vocoder
from anonkit_neural.vocoder.recipe import SHIPPED


def test_the_shipped_vocoder_rebuilds_spectrum_and_pitch_but_not_the_waveform(speech):
    samples = spectra.normalize(torch.from_numpy(speech)[None, :48000])
    mel, pitch = spectra.log_mel(samples), track_pitch(samples)
    noise = torch.randn(samples.shape, generator=torch.Generator().manual_seed(0))
    made = load_vocoder(SHIPPED)(mel, pitch, noise)

    assert (spectra.log_mel(made) - mel)[mel > -5].abs().mean() < 0.3
    heard = track_pitch(made)
    both = (heard.voiced * pitch.voiced) > 0
    assert both.sum() > 0.9 * pitch.voiced.sum()
    assert (heard.hertz / pitch.hertz - 1)[both].abs().median() < 0.01
    assert torch.cat([made, samples]).corrcoef()[0, 1].abs() < 0.5
