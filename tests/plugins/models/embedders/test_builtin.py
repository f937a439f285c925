import numpy as np
import pytest

from anonkit import Corpus, Utterance, load_model, read_audio
from anonkit.defaults import DEMO
from anonkit_models.embedders.builtin.recipe import SpeakerRecipe
from anonkit_models.embedders.builtin.trainer import SpeakerTrainer

pytestmark = pytest.mark.download


def test_the_built_in_model_ignores_how_long_speech_is(speech):
    model = load_model("embedder", "builtin")
    short, long = (model.embed(np.tile(speech[8000:48000], n)) for n in (1, 6))
    assert np.corrcoef(short, long)[0, 1] > 0.85


def test_silence_and_very_short_clips_have_finite_embeddings():
    model = load_model("embedder", "builtin")
    for length in 0, 1, 300, 16000:
        for level in 0, 0.1:
            assert np.isfinite(model.embed(np.full(length, level, np.float32))).all()


def test_the_trainer_makes_a_model_that_loads(tmp_path):
    paths = sorted(DEMO.glob("audio/*-train*"))[:12]
    speakers = [path.stem.partition("-")[0] for path in paths]
    corpus = Corpus(tuple(map(Utterance, [path.stem for path in paths], paths, speakers)))
    recipe = SpeakerRecipe(
        layers=1, size=4, ridge=0.3, clips=3, clip_seconds=1.5, speeds=[1, 1.1], room_share=0.5
    )
    model = load_model("embedder", str(SpeakerTrainer(recipe).train(corpus, tmp_path, "cpu")))
    vectors = np.stack([model.embed(read_audio(path, 16000)) for path in paths])
    similarity = np.corrcoef(vectors)
    same = np.equal.outer(speakers, speakers)
    assert vectors.shape == (12, 4)
    assert similarity[same].mean() > similarity[~same].mean() + 0.3
