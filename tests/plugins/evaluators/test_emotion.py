from dataclasses import replace

import numpy as np
import pytest

from anonkit.evaluation import NotRun
from anonkit_evaluators.emotion import Emotion, EmotionOptions
from anonkit_evaluators.emotion_probe import cross_predict


@pytest.mark.slow
def test_the_probe_never_hears_the_fold_that_it_labels():
    labels = np.array(["ang", "sad"] * 20)
    folds = np.repeat([0, 1], 20)
    feature = np.where(labels == "ang", 1.0, -1.0)[:, None]
    assert (cross_predict(feature, feature, labels, folds) == labels).all()
    assert (cross_predict(feature, -feature, labels, folds) != labels).all()
    feature[folds == 1] *= -1
    assert (cross_predict(feature, feature, labels, folds) != labels).all()


@pytest.mark.download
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
