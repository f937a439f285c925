import numpy as np
import pytest
from scipy import signal

from anonkit.check.inversion import estimate_transform, invert

RATE = 16000


@pytest.mark.parametrize("semitones", [-5, 3])
def test_a_pitch_shift_is_found_and_undone(talk, semitones):
    from anonkit_pitch_shift.world import shift

    original, ratio = talk[: 2 * RATE], 2 ** (semitones / 12)
    output = shift(original, RATE, ratio, ratio**0.5)
    transform = estimate_transform(original, output)
    assert transform.f0_ratio == pytest.approx(ratio, rel=0.02)
    assert transform.formant_warp[100] == pytest.approx(100 * ratio**0.5, rel=0.03)

    def spectrum(samples):
        return np.log(signal.welch(samples, nperseg=512)[1][4:160])

    before, after = (spectrum(x) - spectrum(original) for x in (output, invert(output, transform)))
    assert after.std() < 0.7 * before.std()


def test_other_speech_fits_no_transform(talk, other_talk, changed):
    for other in (other_talk, changed, 0 * talk):
        assert estimate_transform(talk[: 2 * RATE], other[: 2 * RATE]).fit < 0.15
