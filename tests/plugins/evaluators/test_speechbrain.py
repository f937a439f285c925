"""The real library, on small models that are saved as its recipes save them."""

import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

pytest.importorskip("speechbrain")

from speechbrain.dataio.encoder import CategoricalEncoder, CTCTextEncoder
from speechbrain.decoders.ctc import ctc_greedy_decode
from speechbrain.integrations.huggingface.wav2vec2 import Wav2Vec2
from speechbrain.lobes.features import Fbank
from speechbrain.lobes.models.ECAPA_TDNN import ECAPA_TDNN
from speechbrain.lobes.models.VanillaNN import VanillaNN
from speechbrain.nnet.linear import Linear
from speechbrain.processing.features import InputNormalization

from anonkit import AnonkitError, load_model
from anonkit.evaluation import NotRun
from anonkit_evaluators.emotion import Emotion
from anonkit_evaluators.privacy import ecapa_training as training
from anonkit_evaluators.privacy.evaluator import Privacy
from anonkit_evaluators.privacy.options import EcapaRecipe
from anonkit_evaluators.words import Words

pytestmark = pytest.mark.slow

# SpeechBrain's aliases for moved modules raise when hypothesis looks at every loaded module.
for name, module in list(sys.modules.items()):
    if type(module).__name__ == "DeprecatedModuleRedirect":
        del sys.modules[name]

SMALL = {"channels": 16, "batch": 12, "crop_seconds": 1, "rising_steps": 10}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def encoder(tmp_path):
    """Put a fine-tuned wav2vec2 in `tmp_path`, with a recipe that must never be executed."""
    base = tmp_path / "base"
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.Wav2Vec2Config(num_hidden_layers=1, conv_dim=[8] * 7, **sizes)
    transformers.Wav2Vec2Model(config).save_pretrained(base)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(base)
    tuned = Wav2Vec2(str(base), str(tmp_path), output_norm=True).eval()
    tuned.model.feature_projection.projection.reset_parameters()
    torch.save(tuned.state_dict(), tmp_path / "wav2vec2.ckpt")
    (tmp_path / "hyperparams.yaml").write_text(
        f"wav2vec2_hub: {base}\n"
        "wav2vec2: !new:speechbrain.integrations.huggingface.wav2vec2.Wav2Vec2\n"
        "  source: !ref <wav2vec2_hub>\n"
        "  output_norm: True\n"
        f"marker: !apply:os.mkdir [{tmp_path / 'executed'}]\n"
    )
    return tuned


def test_ecapa_gives_the_librarys_embedding(tmp_path, speech):
    network = ECAPA_TDNN(80, channels=[16, 16, 16, 16, 48]).eval()
    torch.save(network.state_dict(), tmp_path / "embedding_model.ckpt")
    frames = Fbank(n_mels=80)(torch.from_numpy(speech)[None])
    expected = network(
        InputNormalization(norm_type="sentence", std_norm=False)(frames, torch.ones(1))
    )
    vector = load_model("embedder", f"speechbrain:{tmp_path}").extract(speech)
    assert vector == pytest.approx(expected.detach().numpy().ravel(), abs=1e-4)


def test_a_checkpoint_that_is_not_tensors_is_refused(tmp_path):
    torch.save({"object": tmp_path}, tmp_path / "embedding_model.ckpt")
    with pytest.raises(AnonkitError, match="cannot be loaded as SpeechBrain's ECAPA"):
        load_model("embedder", f"speechbrain:{tmp_path}")


def test_the_recognizer_gives_the_librarys_transcript(encoder, tmp_path, speech, study, measure):
    letters = CTCTextEncoder()
    letters.update_from_iterable("AB '")
    letters.insert_blank(index=0)
    letters.save(tmp_path / "tokenizer.ckpt")
    head = torch.nn.ModuleList(
        [
            VanillaNN([None, None, 16], dnn_blocks=2, dnn_neurons=12),
            Linear(5, input_size=12, bias=True),
        ]
    )
    torch.nn.init.normal_(head[1].w.weight, std=10)
    torch.save(head.state_dict(), tmp_path / "asr.ckpt")
    scores = head[1](head[0](encoder(torch.from_numpy(speech)[None])))
    expected = "".join(letters.decode_ndim(ctc_greedy_decode(scores, torch.ones(1), 0)[0]))
    assert len(set(expected)) > 1
    transcript = load_model("recognizer", f"speechbrain:{tmp_path}").transcribe(speech)
    assert transcript.text.split() == expected.split()
    assert measure(Words, study(), judge="speechbrain", model=str(tmp_path), every=12)["wer"] > 80
    assert not (tmp_path / "executed").exists()


def test_the_emotion_classifier_uses_the_saved_label_order(encoder, tmp_path, study, demo, measure):
    labels = CategoricalEncoder()
    labels.update_from_iterable(["neu", "ang", "hap", "sad"])
    labels.save(tmp_path / "label_encoder.txt")
    head = torch.nn.ModuleList([Linear(4, input_size=16, bias=False)])
    torch.save(head.state_dict(), tmp_path / "model.ckpt")
    clip = demo.tests[0]
    index = int(head[0](encoder(torch.from_numpy(clip.read())[None]).mean(1)).argmax())
    clips = [replace(clip, emotion=name) for name in labels.lab2ind]
    options = {"judge": "speechbrain", "model": str(tmp_path)}
    values = measure(Emotion, study(emotional=clips), **options)
    assert (values["uar"], values[f"recall.{labels.ind2lab[index]}"]) == (25, 100)
    with pytest.raises(NotRun, match="does not know the emotion 'fear'"):
        measure(Emotion, study(emotional=[replace(clip, emotion="fear")]), **options)


def test_the_learning_rate_is_voiceprivacys_triangle():
    rates = [training.learning_rate(step, 65000) for step in (0, 13000, 65000, 130000)]
    assert rates == pytest.approx([1e-8, 0.002, 0.01, 1e-8], abs=1e-8)


@pytest.mark.download
def test_ecapa_from_scratch_learns_to_attack(study, measure):
    options = {"models": ["builtin"], "train_ecapa": {"epochs": 4, **SMALL}}
    values = measure(Privacy, study(), **options)
    eer = values["eer.semi-informed.by.ECAPA from scratch"]
    assert eer < 35
    assert eer == pytest.approx((values["eer.voiceprivacy.f"] + values["eer.voiceprivacy.m"]) / 2)


def test_killed_training_resumes_to_the_same_model(study, demo, speech, monkeypatch):
    clips, recipe, epoch = (
        demo.training[:12],
        EcapaRecipe(epochs=2, **SMALL),
        training._Training.epoch,
    )
    whole = training.train_ecapa(study(), clips, recipe, "cpu").extract(speech)
    calls = []

    def dies_once(run):
        calls.append(len(run.losses))
        if len(calls) == 2:
            raise KeyboardInterrupt
        epoch(run)

    monkeypatch.setattr(training._Training, "epoch", dies_once)
    monkeypatch.setattr(training, "FORMAT", "another workspace")
    with pytest.raises(KeyboardInterrupt):
        training.train_ecapa(study(), clips, recipe, "cpu")
    resumed = training.train_ecapa(study(), clips, recipe, "cpu").extract(speech)
    assert calls == [0, 1, 1]
    assert np.allclose(resumed, whole, atol=1e-4)
