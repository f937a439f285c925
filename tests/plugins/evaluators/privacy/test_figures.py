from pathlib import Path
from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from anonkit.bench.statistics import speaker_counts
from anonkit.corpus.trials import Trial
from anonkit.evaluation import Clip, Dataset
from anonkit_evaluators.privacy.attacks import Attack, Attacker
from anonkit_evaluators.privacy.figures import summarize

SPEAKERS = "abcdef"
ENROLMENT, TESTS = (
    [Clip(f"{s}{role}", s, Path(), "", 1.0, "fm"[n % 2]) for n, s in enumerate(SPEAKERS)]
    for role in ("-enrol", "-trial")
)
TRIALS = [
    Trial(a.speaker, b.id, a.speaker == b.speaker)
    for a in ENROLMENT
    for b in TESTS
    if a.sex == b.sex
]
STUDY = SimpleNamespace(
    data=Dataset("six", ENROLMENT, TESTS, TRIALS, [], [], {}),
    resample=lambda clips: speaker_counts(clips, 100, 0),
    seed=0,
)


@given(st.integers(0, 1000))
def test_the_headline_has_the_interval_of_the_attack_that_it_names(seed):
    """Six speakers allow so few values of EER that attackers often tie."""
    rng = np.random.default_rng(seed)
    attacks = [
        Attack(kind, [Attacker(name, rng.normal(size=(12, 3))) for name in "uvwxyz"])
        for kind in ("ignorant", "lazy-informed")
    ]
    figures = {figure.measure.key: figure for figure in summarize(STUDY, attacks).figures}
    headline = figures["eer"]
    kind, name = headline.detail.split(": ")
    assert figures[f"eer.{kind}"].detail == name
    for key in f"eer.{kind}", f"eer.{kind}.by.{name}", "eer.pooled.1":
        assert figures[key].draws == headline.draws
    width = np.ptp(np.percentile(headline.draws[1:], [2.5, 97.5]))
    for key, figure in figures.items():
        if ".by." in key and np.isclose(figure.draws[0], headline.draws[0]):
            assert np.ptp(np.percentile(figure.draws[1:], [2.5, 97.5])) <= width + 1e-6
