import numpy as np
import pytest
from scipy.signal import iirpeak, lfilter, welch

from anonkit_pitch_shift import PitchShift, PitchShiftOptions
from anonkit_pitch_shift.world import shift


def resonate(source):
    return lfilter(*iirpeak(1000, 4, fs=16000), source).astype(np.float32)


def pitch_of(samples):
    middle = samples[2000:6000]
    correlation = np.array([middle @ samples[2000 + lag : 6000 + lag] for lag in range(60, 170)])
    return 16000 / (60 + np.flatnonzero(correlation > 0.8 * correlation.max())[0])


def test_the_pitch_moves_either_way_and_never_by_little():
    time = np.arange(8000) / 16000
    voice = sum(np.sin(2 * np.pi * 160 * n * time) / n for n in range(1, 20)).astype(np.float32)
    method = PitchShift(PitchShiftOptions())
    output = [method.anonymize(voice, np.random.default_rng(seed)) for seed in range(12)]
    semitones = 12 * np.log2([pitch_of(samples) / pitch_of(voice) for samples in output])
    assert set(np.sign(semitones)) == {-1, 1}
    assert 2.5 < np.abs(semitones).min() < np.abs(semitones).max() < 6.5


@pytest.mark.parametrize("factor", [0.8, 1.25])
def test_a_whispers_formant_moves_and_its_waveform_is_gone(factor):
    whisper = resonate(np.random.default_rng(0).normal(size=32000))
    output = shift(whisper, 16000, 1.0, factor)
    frequencies, power = welch(output, 16000, nperseg=256)
    assert np.average(frequencies, weights=power**2) == pytest.approx(1000 * factor, rel=0.06)
    assert abs(np.corrcoef(output, whisper)[0, 1]) < 0.1
