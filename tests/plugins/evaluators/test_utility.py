from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonkit.evaluation import NotRun
from anonkit_evaluators.distinctiveness import (
    Distinctiveness,
    diagonal_dominance,
    similarity_matrix,
)
from anonkit_evaluators.emotion import Emotion, EmotionOptions
from anonkit_evaluators.emotion_probe import cross_predict
from anonkit_evaluators.pitch import Pitch, correlation_2022, pitch_track, voiced_correlation
from anonkit_evaluators.quality import Quality
from anonkit_evaluators.speed import Speed
from anonkit_evaluators.words import Words, WordsOptions, count_errors, normalize


def test_errors_are_counted_over_normalized_words():
    assert normalize(" It\u2019s  eleven o'clock, José!") == "IT'S ELEVEN O'CLOCK JOSÉ"
    assert count_errors("A B C D", "A X C") == (2, 4, 3, 7)
    assert count_errors("A B", "") == (2, 2, 3, 3)


@given(st.text())
def test_a_transcript_has_no_errors_against_itself(text):
    reference = normalize(f"a {text}")
    assert count_errors(reference, reference)[::2] == (0, 0)


@pytest.mark.parametrize("options", [{}, {"judge": "whisper", "model": "openai/whisper-tiny"}])
def test_recognizers_hear_the_words(study, demo, measure, options):
    clip = next(clip for clip in demo.tests if "library" in clip.text or "back gate" in clip.text)
    words = len(clip.text.split())
    wrong = replace(clip, text=clip.text + " please")
    values = measure(Words, study(tests=[clip, wrong]), **options)
    assert values["wer"] == pytest.approx(100 / (2 * words + 1))


def test_without_transcripts_the_original_is_the_reference_and_the_figure_says_so(study, demo):
    tests = [replace(clip, text=None) for clip in demo.tests[:2]]
    wer = Words(WordsOptions()).evaluate(study(tests=tests)).figures[0]
    assert wer.draws[0] == 0
    assert "transcript of the original in 2 of 2" in wer.detail


def test_the_probe_never_hears_the_fold_that_it_labels():
    labels = np.array(["ang", "sad"] * 20)
    folds = np.repeat([0, 1], 20)
    feature = np.where(labels == "ang", 1.0, -1.0)[:, None]
    assert (cross_predict(feature, feature, labels, folds) == labels).all()
    assert (cross_predict(feature, -feature, labels, folds) != labels).all()
    feature[folds == 1] *= -1
    assert (cross_predict(feature, feature, labels, folds) != labels).all()


def test_emotion_reports_recall_by_class(study, demo):
    """McAdams's timbre stands in for an emotion, which the demo corpus lacks."""
    plain = demo.enrolment[::4]
    versions = {"hap": plain, "sad": study("mcadams").anonymized(plain)}
    clips = [replace(clip, emotion=name) for name in versions for clip in versions[name]]
    folds = {clip.speaker: str(number % 3) for number, clip in enumerate(plain)}
    emotion = Emotion(EmotionOptions())
    figures = emotion.evaluate(study(emotional=clips, folds=folds)).figures
    uar, happy, sad = (figure.draws[0] for figure in figures)
    assert [figure.measure.key for figure in figures] == ["uar", "recall.hap", "recall.sad"]
    assert uar == pytest.approx((happy + sad) / 2)
    assert uar > 70
    with pytest.raises(NotRun, match="no emotion labels"):
        emotion.evaluate(study())


def test_pitch_is_tracked_in_hertz():
    tone = np.sign(np.sin(2 * np.pi * 200 * np.arange(8000) / 16000 + 0.1)).astype(np.float32)
    assert np.median(pitch_track(tone)) == pytest.approx(200, abs=2)


def test_the_2022_correlation_rewards_voicing_alone_and_the_voiced_one_does_not():
    voiced = np.arange(300) % 100 < 60
    melody = 10 * np.sin(np.arange(300) / 3)
    original, inverted = (150 + melody) * voiced, (150 - melody) * voiced
    assert correlation_2022(original, np.roll(1.5 * original, 7)) == pytest.approx(1)
    assert voiced_correlation(original, 1.5 * original) == pytest.approx(1)
    assert correlation_2022(original, inverted) > 0.9
    assert voiced_correlation(original, inverted) < -0.99
    assert (
        correlation_2022(original, 0 * original) == voiced_correlation(original, 0 * original) == 0
    )


def test_distinctiveness_collapses_when_voices_do():
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(8), 5)
    noise = rng.normal(size=(40, 30))
    distinct, merged = (
        diagonal_dominance(similarity_matrix(vectors, labels), np.ones((1, 8)))[0]
        for vectors in (noise + 5 * rng.normal(size=(8, 30))[labels], noise)
    )
    assert distinct > 0.9
    assert merged < 0.1


def test_mcadams_costs_pitch_quality_distinctiveness_and_time(study, demo, measure):
    original, mcadams = (study(method, tests=demo.tests[:8]) for method in (None, "mcadams"))
    assert measure(Pitch, original) == pytest.approx({"pitch.voiced": 1, "pitch.2022": 1})
    assert 0.4 < measure(Pitch, mcadams)["pitch.voiced"] < 1
    assert 5 > measure(Quality, original)["mos"] > measure(Quality, mcadams)["mos"] + 0.2 > 2
    assert measure(Distinctiveness, original) == {"distinctiveness": 0}
    assert measure(Distinctiveness, mcadams)["distinctiveness"] != 0
    assert 0 < measure(Speed, mcadams, utterances=2)["rtf"] < 1
