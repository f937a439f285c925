import numpy as np
import pytest

from anonkit.evaluation import unit
from anonkit_evaluators.privacy.backends import train_head
from anonkit_evaluators.privacy.metrics import Scores
from anonkit_models.embedders.projection import fit_projection


def disguised(speakers, takes, width, seed, strength=30):
    """Identity in every direction, drowned by a pseudo-voice that moves the first four."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(speakers), takes)
    voices = np.pad(rng.normal(size=(len(labels), 4)), ((0, 0), (0, width - 4)))
    mixing = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width)))[0]
    own = rng.normal(size=(speakers, width))[labels] + 0.3 * rng.normal(size=voices.shape)
    return ((own + strength * voices) @ mixing).astype(np.float32), [str(label) for label in labels]


def eer(vectors, labels):
    first, second = np.triu_indices(len(labels), 1)
    same = np.array(labels)[first] == np.array(labels)[second]
    return Scores((unit(vectors) @ unit(vectors).T)[first, second], same).eer()[0]


@pytest.mark.parametrize("width", [40, 400])
def test_the_back_end_undoes_a_disguise_for_unseen_speakers(width):
    training, (unseen, labels) = disguised(40, 6, width, 1), disguised(20, 5, width, 2)
    assert eer(unseen, labels) > 30
    assert eer(fit_projection(*training, ridge=0.03)(unseen), labels) < 5


def test_the_head_learns_and_is_repeatable():
    training, (unseen, labels) = disguised(60, 10, 40, 1, 6), disguised(20, 5, 40, 2, 6)
    vectors = train_head(*training, seed=0)(unseen)
    assert eer(vectors, labels) < eer(unseen, labels) - 10
    assert np.array_equal(vectors, train_head(*training, seed=0)(unseen))
