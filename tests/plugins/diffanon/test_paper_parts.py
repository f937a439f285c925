"""The `paper` recipe's parts, against the libraries that define them."""

import copy

import pytest
import soundfile
import torch

from anonkit.utils.options import read_options
from anonkit_diffanon.paper import speaker
from anonkit_diffanon.paper.denoiser import Conditions, Denoiser
from anonkit_diffanon.paper.prosody import ProsodyEncoder
from anonkit_diffanon.recipe import ProsodyConfig, Recipe
from anonkit_diffanon.trainer import DiffAnonTrainer
from anonkit_neural import pretrained
from anonkit_neural.settings import PretrainedPart, TokenizerConfig
from anonkit_neural.speech_tokenizer import SpeechTokenizer, load_tokenizer

pytestmark = pytest.mark.slow


def test_the_recipe_builds_a_network_of_the_published_size():
    recipe = read_options(Recipe, DiffAnonTrainer.recipes / "paper.yaml")
    widths = TokenizerConfig().dimension, ProsodyConfig().filter_size, speaker.WIDTH
    with torch.device("meta"):
        network = Denoiser(*widths, recipe.blocks, recipe.kernel)
    assert sum(p.numel() for p in network.parameters()) == 580_727_296
    assert recipe.sampling_steps == 100


@torch.no_grad()
def test_the_denoiser_hears_kept_conditions_but_not_dropped_ones_or_padding():
    torch.manual_seed(0)
    network, x, time = Denoiser(8, 4, 4, 2, 5), torch.randn(1, 9, 8), torch.ones(1)
    yes, no = torch.ones(1), torch.zeros(1)
    given = Conditions(torch.randn(1, 9, 8), torch.randn(1, 9, 4), torch.randn(1, 4), yes, yes)
    for name in ("prosody", "speaker"):
        for kept in (yes, no):
            one = given._replace(**{f"with_{name}": kept})
            other = one._replace(**{name: torch.randn_like(getattr(one, name))})
            assert torch.equal(network(x, time, one), network(x, time, other)) == (kept is no)
    padded = network(x, time, given._replace(mask=torch.arange(9)[None] < 6))
    short = given._replace(content=given.content[:, :6], prosody=given.prosody[:, :6])
    torch.testing.assert_close(padded[:, :6], network(x[:, :6], time, short))


@torch.no_grad()
def test_latents_are_the_packages(parts, real_codec, speech):
    part = PretrainedPart(
        folder=parts / "speechtokenizer", config="config.json", weights="ckpt.dev"
    )
    config = pretrained.read_config(part, TokenizerConfig)
    codec, samples = load_tokenizer(part, config), torch.from_numpy(speech[None, :32000])
    levels, codes = real_codec.forward_feature(samples[:, None]), codec.codes(samples)
    assert len(codes[..., 0].unique()) > 4
    torch.testing.assert_close(codec.latents(codes[..., :1]), levels[0].mT)
    torch.testing.assert_close(codec.latents(codes), sum(levels).mT)
    theirs = real_codec.decode(real_codec.encode(samples[:, None]))[:, 0]
    torch.testing.assert_close(codec.decode(codec.latents(codes)), theirs)
    with torch.enable_grad():  # The training loop copies a network to average it.
        assert copy.deepcopy(SpeechTokenizer(config)).codes(samples).shape == codes.shape


@torch.no_grad()
def test_prosody_is_the_packages(parts, real_prosody_model, speech, tmp_path):
    part = PretrainedPart(folder=parts, config="model_config.yml", weights="pytorch_model.bin")
    model = ProsodyEncoder(pretrained.read_config(part, ProsodyConfig), layer=1)
    pretrained.load_into(model, part)
    samples = torch.from_numpy(speech).repeat(4)[None, : 7 * 16000]
    soundfile.write(tmp_path / "long.wav", samples[0].numpy(), 16000, "FLOAT")
    theirs = real_prosody_model.process_audio(tmp_path / "long.wav", layer=1)
    theirs = torch.nn.functional.interpolate(theirs.T[None], 350, mode="linear").mT
    torch.testing.assert_close(model(samples), theirs, atol=1e-4, rtol=0)
    for odd in (samples[:, :320], samples[:, : 6 * 16000 + 320], torch.zeros(1, 3200)):
        assert model(odd).isfinite().sum() == odd.shape[1] // 320 * 16


@torch.no_grad()
def test_the_speaker_encoder_hears_librosas_trimmed_mel_frames(speech):
    librosa = pytest.importorskip("librosa")
    encoder, heard = speaker.SpeakerEncoder(), []
    encoder.lstm.register_forward_pre_hook(lambda _, inputs: heard.extend(inputs))
    assert encoder(torch.from_numpy(speech)[None]).norm() == pytest.approx(1)
    kept = librosa.effects.trim(speech, top_db=20)[0]
    mel = librosa.feature.melspectrogram(y=kept, sr=16000, n_fft=400, hop_length=160, n_mels=40)
    expected = torch.from_numpy(mel.T[77 : 77 + 160])
    torch.testing.assert_close(heard[0][1], expected, atol=1e-4, rtol=1e-3)
