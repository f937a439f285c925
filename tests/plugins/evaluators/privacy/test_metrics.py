import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from anonkit_evaluators.privacy.metrics import Scores

some_scores = st.lists(st.integers(-8, 8), min_size=1, max_size=25)


def scored(targets, nontargets, weights=None):
    values = np.array([*targets, *nontargets], float)
    return Scores(values, np.arange(len(values)) < len(targets), weights)


def eer_by_definition(targets, nontargets):
    levels = sorted({*targets, *nontargets})
    errors = [
        (np.mean(np.array(targets) <= level), np.mean(np.array(nontargets) > level))
        for level in levels
    ]
    return 50 * sum(min(errors, key=lambda pair: round(abs(pair[0] - pair[1]), 12)))


def test_voiceprivacy_test_vector():
    assert scored([0.5, 0.6, 0.7, 0.8], [0.2, 0.3, 0.4, 0.55]).eer() == [25]


def test_perfect_useless_and_inverted_attackers():
    high, low = np.linspace(2, 3, 1000), np.linspace(0, 1, 1000)
    perfect, useless = scored(high, low), scored(low, low)
    assert [perfect.eer(), perfect.min_cllr(), perfect.hit_rate()] == pytest.approx([0, 0, 100])
    assert [useless.eer(), useless.min_cllr(), useless.hit_rate()] == pytest.approx([50, 1, 1])
    assert perfect.linkability() == pytest.approx(1, abs=0.02)
    assert useless.linkability() == pytest.approx(0)
    assert scored(low, high).eer() == pytest.approx(100)


def test_gaussian_scores_give_the_textbook_values():
    quantiles = norm.ppf(np.linspace(0, 1, 20002)[1:-1])
    scores = scored(quantiles + 2, quantiles)
    ratios = 2 * (quantiles + 2) - 2
    assert scores.eer() == pytest.approx(100 * norm.cdf(-1), abs=0.02)
    assert scores.hit_rate() == pytest.approx(100 * norm.sf(norm.ppf(0.99) - 2), abs=0.1)
    assert scores.min_cllr() == pytest.approx(np.log2(1 + np.exp(-ratios)).mean(), abs=0.002)
    assert scores.linkability() == pytest.approx(np.tanh(ratios / 2).clip(0).mean(), abs=0.005)


@given(some_scores, some_scores)
def test_eer_follows_its_definition_with_ties(targets, nontargets):
    assert scored(targets, nontargets).eer() == pytest.approx(
        eer_by_definition(targets, nontargets)
    )


@given(some_scores, some_scores, st.integers(0, 99))
def test_a_weight_is_a_repeated_trial(targets, nontargets, seed):
    weights = np.random.default_rng(seed).integers(1, 4, len(targets) + len(nontargets))
    weighted = scored(targets, nontargets, weights[None])
    repeated = scored(*map(np.repeat, (targets, nontargets), np.split(weights, [len(targets)])))
    for metric in (Scores.eer, Scores.min_cllr, Scores.hit_rate):
        assert metric(weighted) == pytest.approx(metric(repeated))


@given(some_scores, some_scores)
def test_only_the_order_of_scores_matters(targets, nontargets):
    plain, warped = scored(targets, nontargets), scored(np.exp(targets), np.exp(nontargets))
    assert plain.eer() == pytest.approx(warped.eer())
    assert plain.min_cllr() == pytest.approx(warped.min_cllr())
    assert 0 <= plain.min_cllr() <= 1 + 1e-9
