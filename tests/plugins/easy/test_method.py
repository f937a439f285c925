"""The shipped weights, through the Python API."""

import dataclasses

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from anonkit import AnonkitError
from anonkit_easy import Easy, EasyOptions
from anonkit_easy.loading import load_codec
from anonkit_neural import spectra
from anonkit_neural.pitch import track_pitch

RATE = 16000
CODEC = load_codec(EasyOptions(), torch.device("cpu"))[0]


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.fixture(scope="module")
def easy():
    return Easy(EasyOptions())


@pytest.fixture(scope="module")
def unguided():
    return Easy(EasyOptions(w_src=0))


@pytest.fixture
def codes(easy, speech):
    return easy.encode(speech)


def distance(a, b):
    a, b = (spectra.log_mel(spectra.normalize(torch.from_numpy(x)[None])) for x in (a, b))
    return float((a - b).abs().mean())


def test_decoding_the_codes_is_what_the_method_does(easy, codes, speech):
    assert len(codes.layers) == 8
    assert distance(easy.decode(codes, rng()), easy.anonymize(speech, rng())) < 1e-3


def test_the_sources_vector_gives_back_its_voice(unguided, codes, speech):
    own = distance(unguided.decode(codes, rng(), codes.speaker), speech)
    assert own < min(distance(unguided.decode(codes, rng(seed)), speech) for seed in range(4))


def test_source_guidance_moves_away_from_the_source(easy, unguided, codes, speech):
    guided, plain = (distance(each.decode(codes, rng()), speech) for each in (easy, unguided))
    assert guided > plain


def test_the_pseudo_voice_is_said_without_the_sources_vector(easy, codes):
    other = dataclasses.replace(codes, speaker=-codes.speaker)
    assert np.array_equal(easy.decode(codes, rng()), easy.decode(other, rng()))


def test_more_layers_follow_the_intonation_more_closely(unguided, codes, speech):
    source = track_pitch(torch.from_numpy(speech)[None])

    def correlation(layers):
        made = unguided.decode(codes, rng(), layers=range(1, layers + 1))
        made = track_pitch(torch.from_numpy(made)[None])
        voiced = (source.voiced * made.voiced) > 0
        return np.corrcoef(source.f0[voiced].log(), made.f0[voiced].log())[0, 1]

    assert correlation(8) > max(0.85, correlation(1) + 0.1)


def test_noise_does_not_turn_into_speech(easy):
    noise = 0.1 * rng().standard_normal(3 * RATE).astype(np.float32)
    assert easy.anonymize(noise, rng()).std() < 0.15 * noise.std()


@given(st.integers(0, 2**32), st.floats(0, 1))
def test_a_pseudo_voice_is_no_pool_voice(seed, alpha):
    voice = CODEC.pseudo_speaker(alpha, rng(seed))
    assert voice.square().mean() == pytest.approx(1, abs=1e-4)
    assert torch.cosine_similarity(voice, CODEC.pool).max() < 0.95


def test_the_shipped_codebooks_have_few_dead_entries():
    for layer in CODEC.quantizer.layers:
        assert (layer.usage > 0.1).float().mean() > 0.8


@pytest.mark.parametrize(
    "samples", [np.zeros(0), np.zeros((9, 2)), np.zeros(31 * RATE), np.full(999, np.nan)]
)
def test_what_cannot_be_encoded_is_named(easy, samples):
    with pytest.raises(AnonkitError, match="one channel of 1 to"):
        easy.encode(samples)


def test_what_cannot_be_decoded_is_named(easy, codes):
    first, *rest = codes.layers
    for layers in ((first[1:], *rest), (first + 9999, *rest), rest):
        with pytest.raises(AnonkitError, match="do not fit"):
            easy.decode(dataclasses.replace(codes, layers=layers), rng())
    with pytest.raises(AnonkitError, match="1 to 8"):
        easy.decode(codes, rng(), layers=[0, 1])
    with pytest.raises(AnonkitError, match="64 numbers"):
        easy.decode(codes, rng(), np.zeros(3))
