from pathlib import Path
from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from anonkit.bench.statistics import speaker_counts
from anonkit.corpus.trials import Trial
from anonkit.evaluation import SUMMARY, Clip, Dataset, Failed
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
    data=Dataset("six", ENROLMENT, TESTS, TRIALS, []),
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


def cells(attackers, utterances=12, error=None):
    """Attack twelve speakers with embeddings that are each speaker's own plus some noise."""
    speakers = [f"s{n}" for n in range(12)]
    enrolment = [Clip(s, s, Path(), "", 1.0) for s in speakers]
    tests = [Clip(f"{s}-{n}", s, Path(), "", 1.0) for s in speakers for n in range(utterances)]
    trials = [Trial(s, clip.id, s == clip.speaker) for s in speakers for clip in tests]
    study = SimpleNamespace(**{**vars(STUDY), "data": Dataset("", enrolment, tests, trials, [])})
    clean = np.vstack([np.eye(12), np.eye(12).repeat(utterances, 0)])
    noise = np.random.default_rng(0).normal(size=clean.shape)
    noise[:12] /= 10
    attack = Attack("one-voice", [Attacker(n, clean + k * noise) for n, k in attackers.items()])
    evaluation = summarize(study, [attack], error)
    return {cell.measure.key: cell for cell in (*evaluation.figures, *evaluation.gaps)}


def test_the_fine_tuned_attacker_counts_toward_the_lowest_and_the_pooled_eer():
    found = cells({"net, centred": 3, "net, fine-tuned, centred": 1.5})
    lowest, pooled = found["eer"], found["eer.pooled"]
    assert lowest.draws == found["eer.fine-tuned"].draws
    assert lowest.detail == pooled.detail == "one-voice: net, fine-tuned, centred"
    assert pooled.measure.table == SUMMARY
    assert pooled.draws == found["eer.pooled.10"].draws
    assert pooled.draws[0] < lowest.draws[0] - 10
    assert np.ptp(pooled.draws) > 0


def test_pooling_is_not_run_on_too_few_utterances():
    gap = cells({"net": 1}, utterances=4)["eer.pooled"]
    assert (gap.status, gap.measure.table) == ("not run", SUMMARY)


def test_a_collapsed_attacker_shows_as_failed_and_never_as_a_figure():
    on_trials = cells({"net, centred": 0.5, "net, fine-tuned, centred": 1000})
    in_training = cells({"net, centred": 0.5}, error=Failed("did not learn"))
    for found in on_trials, in_training:
        assert [cell.status for key, cell in found.items() if "fine-tuned" in key] == ["failed"]
        assert "fine-tuning failed" in found["eer"].detail
