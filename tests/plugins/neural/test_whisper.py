import pytest
import safetensors.torch
import torch
import transformers

from anonkit_neural import whisper

pytestmark = pytest.mark.slow


@pytest.fixture
def reference(tmp_path, monkeypatch):
    """A small random Whisper from transformers, which `load_encoder` is made to find."""
    torch.manual_seed(0)
    config = transformers.WhisperConfig(
        d_model=128,
        encoder_layers=2,
        encoder_attention_heads=2,
        encoder_ffn_dim=512,
        decoder_layers=0,
        max_source_positions=50,
        init_std=0.1,
    )
    encoder = transformers.WhisperModel(config).encoder.eval()
    state = {f"model.encoder.{name}": tensor for name, tensor in encoder.state_dict().items()}
    safetensors.torch.save_file(state, tmp_path / "model.safetensors")
    monkeypatch.setattr(whisper, "download", lambda model: tmp_path / "model.safetensors")
    return encoder


def test_it_computes_what_transformers_does(reference, speech):
    samples = speech[8000:24000].copy()
    samples[:400] = samples[-400:] = 0
    extractor = transformers.WhisperFeatureExtractor(chunk_length=1)
    mel = extractor(samples, sampling_rate=16000, return_tensors="pt").input_features
    ours = whisper.load_encoder()(whisper.whisper_mel(torch.from_numpy(samples)[None]))
    assert (ours - reference(mel).last_hidden_state).abs().mean() < 0.01


def test_masked_padding_is_not_attended_to(reference):
    encoder, mel = whisper.load_encoder(), torch.rand(1, 100, 80)
    padded = encoder(mel, torch.arange(50)[None] < 30)
    other = encoder(torch.cat([mel[:, :70], mel[:, :30]], 1), torch.arange(50)[None] < 30)
    torch.testing.assert_close(padded[:, :30], other[:, :30])
