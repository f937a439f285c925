import numpy as np
import pytest

from anonkit_evaluators.quality import Quality, log_mel


@pytest.mark.slow
def test_mcadams_costs_quality(study, demo, measure):
    original, mcadams = (study(method, tests=demo.tests[:8]) for method in (None, "mcadams"))
    assert 5 > measure(Quality, original)["mos"] > measure(Quality, mcadams)["mos"] + 0.2 > 2


@pytest.mark.slow
def test_the_input_is_what_the_authors_code_computes(speech):
    librosa = pytest.importorskip("librosa")
    samples = np.resize(speech, 144000)
    mel = librosa.feature.melspectrogram(y=samples, sr=16000, n_fft=321, hop_length=160, n_mels=120)
    expected = (librosa.power_to_db(mel, ref=np.max).T + 40) / 40
    assert np.abs(log_mel(samples) - expected).max() < 1e-3


def test_a_tone_falls_in_the_band_of_its_frequency():
    """On Slaney's scale, band 117 of 120 is centred on 7,408 Hz."""
    tone = np.sin(2 * np.pi * 7408 * np.arange(144000) / 16000).astype(np.float32)
    bands = log_mel(tone)
    assert bands.shape == (900, 120)
    assert bands[450].argmax() == 117
    assert bands[450, 116] == pytest.approx(bands[450, 118], abs=0.1)
