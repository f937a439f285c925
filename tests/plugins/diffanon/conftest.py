import json
import sys
from importlib.util import find_spec

import pytest
import torch

import anonkit
from anonkit_diffanon.paper.speaker import SpeakerEncoder
from anonkit_models.world import load_pyworld
from anonkit_neural.libraries import import_alone
from anonkit_neural.settings import TokenizerConfig

CODEC = {"n_filters": 2, "dimension": 32, "semantic_dimension": 8, "lstm_layers": 1}
CODEC |= {"codebook_size": 16, "n_q": 3, "activation": "Snake"}


@pytest.fixture(scope="session")
def real_prosody_model():
    pytest.importorskip("librosa")
    with pytest.MonkeyPatch.context() as patch:
        # pyworld's own `__init__` needs the retired pkg_resources.
        patch.setitem(sys.modules, "pyworld", load_pyworld())
        package = pytest.importorskip("masked_prosody_model")
    torch.manual_seed(0)
    model = package.MaskedProsodyModel(package.ModelArgs(n_layers=3, filter_size=16))
    with torch.no_grad():  # Its layers start as copies of one.
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return model.eval()


@pytest.fixture(scope="session")
def real_codec(sample_path):
    if not find_spec("speechtokenizer"):
        pytest.skip("needs the paper extra")
    torch.manual_seed(0)
    config = TokenizerConfig(**CODEC).model_dump()
    codec = import_alone("speechtokenizer", "model").SpeechTokenizer(config).eval()
    speech = torch.from_numpy(anonkit.read_audio(sample_path, 16000))[None, None]
    with torch.no_grad():
        # Random layers give nearly constant latents. These vary, as a trained codec's do.
        last = codec.encoder.model[-1].conv.conv
        latents = codec.encoder(speech)[0]
        last.weight_g /= latents.std(1)[:, None, None]
        last.bias.copy_((last.bias - latents.mean(1)) / latents.std(1))
        codec.forward_feature(speech)  # The first call fills the codebooks.
    return codec


@pytest.fixture(scope="session")
def parts(tmp_path_factory, real_codec, real_prosody_model):
    """A folder of small pretrained parts with random weights, laid out like the published ones."""
    folder = tmp_path_factory.mktemp("parts")
    (folder / "speechtokenizer").mkdir()
    config = TokenizerConfig(**CODEC).model_dump() | {"learning_rate": 1e-4}
    (folder / "speechtokenizer/config.json").write_text(json.dumps(config, indent="\t"))
    torch.save(real_codec.state_dict(), folder / "speechtokenizer/ckpt.dev")
    real_prosody_model.save_model(folder)
    state = SpeakerEncoder().state_dict() | {"similarity_bias": torch.zeros(1)}
    (folder / "speaker_encoder/ckpt").mkdir(parents=True)
    speaker = folder / "speaker_encoder/ckpt/pretrained_bak_5805000.pt"
    torch.save({"step": 1, "model_state": state}, speaker)
    return folder
