import numpy as np
import pytest

from anonkit import load_model


def test_speech_is_found_between_silences(speech):
    samples = np.pad(speech, 32000)
    tight, padded = (load_model("vad", margin=margin).detect(samples) for margin in (0, 2))
    assert padded[32000:-32000].mean() > 0.85
    assert not padded[:30000].any()
    assert not padded[-24000:].any()
    assert np.flatnonzero(tight)[0] - np.flatnonzero(padded)[0] == 2 * 512


@pytest.mark.parametrize("length", [0, 1, 512, 513])
def test_every_sample_gets_an_answer(length):
    assert load_model("vad").detect(np.zeros(length, np.float32)).tolist() == [False] * length
