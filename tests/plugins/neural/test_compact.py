"""The compact model's parts, with the shipped weights where they matter."""

import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from anonkit_neural import int8, spectra
from anonkit_neural.compact import encoder
from anonkit_neural.compact.config import PHONES, SHIPPED
from anonkit_neural.compact.decoder import noisy_channel
from anonkit_neural.compact.model import load_model
from anonkit_neural.compact.phonemes import parse_ipa, phonemize
from anonkit_neural.compact.prosody import contours
from anonkit_neural.inference import inference
from anonkit_neural.pitch import F0Track, track_pitch

FILE, LIVE = torch.tensor([False]), torch.tensor([True])


@pytest.fixture(scope="module")
def model():
    return load_model(SHIPPED)


@pytest.fixture
def samples(speech):
    return spectra.normalize(torch.from_numpy(speech[:48000])[None])


def test_the_encoder_finds_phones_and_silence(model, samples):
    samples = torch.cat([samples, torch.zeros(1, 16000)], 1)
    found = model.analyze(samples, track_pitch(samples), FILE)
    assert len(found.phone_logits.argmax(-1).unique()) > 12
    assert found.speech[0, -30:].max() < 0.1


def test_live_states_do_not_depend_on_the_future(model, samples):
    mel = spectra.log_mel(samples)[:, :120]
    changed = torch.cat([mel[:, :80], mel[:, :40]], 1)

    def difference(live):
        return (model.encoder(mel, live)[-1] - model.encoder(changed, live)[-1])[:, :39].abs().max()

    assert difference(LIVE) < 1e-4 < difference(FILE)


def test_blockwise_attention_equals_full_attention():
    q, k, v = torch.randn(3, 1, 2, 450, 8, generator=torch.Generator().manual_seed(0))
    lag = torch.arange(450)[:, None] - torch.arange(450)
    bias = torch.where(lag.abs() < encoder.WINDOW, 0.0, -1e4)[None, None]
    expected = torch.nn.functional.scaled_dot_product_attention(q, k, v, bias)
    torch.testing.assert_close(encoder._local_attention(q, k, v, bias), expected)


@given(st.floats(90, 250), st.floats(0.3, 0.5))
def test_intonation_loses_the_height_and_most_of_the_range(height, octaves):
    wave, ones = torch.sin(torch.linspace(0, 25, 800))[None], torch.ones(1, 800)

    def intonation(height, octaves):
        f0 = F0Track(height * torch.exp2(octaves * wave), ones)
        return contours(torch.zeros(1, 128000), f0, ones[:, :400, None], FILE)[..., 0]

    assert (intonation(height, octaves) - intonation(160, 0.4)).abs().max() < 0.03


@given(st.floats(0, 1))
def test_a_noisy_channel_keeps_its_share_of_the_power(share):
    signal, noise = torch.randn(2, 20000, generator=torch.Generator().manual_seed(0))
    assert float(noisy_channel(signal, noise, share).var()) == pytest.approx(share, abs=0.03)


@given(st.integers(1, 20), st.integers(0, 2**31))
def test_int8_is_close_and_treats_each_step_alone(steps, seed):
    torch.manual_seed(seed)
    layer, x = torch.nn.Linear(64, 48).requires_grad_(False), torch.randn(1, steps, 64)
    quantized = int8.Int8Linear(*int8.quantize_rows(layer.weight), layer.bias)
    assert (quantized(x) - layer(x)).norm() < 0.03 * layer(x).norm()
    louder = torch.cat([x, 1000 * x], 1)
    torch.testing.assert_close(quantized(louder)[:, :steps], quantized(x))


def test_inference_leaves_the_thread_count_as_it_was():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        with inference():
            inside = torch.get_num_threads()
        assert (inside, torch.get_num_threads()) == (1, 3)
    finally:
        torch.set_num_threads(before)


def test_ipa_is_folded_into_the_inventory():
    indices = parse_ipa("tʃ_ˈɐː_t_s (fr)b_ˈɔ̃(en) ɫ_l_ˈaɪ_ç")
    assert " ".join(PHONES[i] for i in indices) == "tʃ ə t s b ɔ̃ l aɪ ɕ"


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_a_transcript_is_only_text_to_espeak():
    assert [PHONES[i] for i in phonemize("--help", "en-us")][-4:] == ["h", "ɛ", "l", "p"]
