from dataclasses import replace

import numpy as np
import pytest

from anonkit.evaluation import EmotionCorpus, Judge, NotRun
from anonkit_evaluators.emotion import Emotion, EmotionOptions
from anonkit_evaluators.emotion_probe import Probe, cross_predict


@pytest.mark.slow
def test_the_probe_never_hears_the_fold_that_it_labels():
    labels = np.array(["ang", "sad"] * 20)
    folds = np.repeat([0, 1], 20)
    feature = np.where(labels == "ang", 1.0, -1.0)[:, None]
    assert (cross_predict(feature, feature, labels, folds) == labels).all()
    assert (cross_predict(feature, -feature, labels, folds) != labels).all()
    feature[folds == 1] *= -1
    assert (cross_predict(feature, feature, labels, folds) != labels).all()


@pytest.mark.slow
def test_each_corpus_has_a_column_and_a_refitted_probe_reads_what_the_fixed_one_cannot(
    study, demo, monkeypatch, measure
):
    """The system swaps two emotions in one corpus, keeps them in another, and lacks a third."""
    probe = Probe.__new__(Probe)
    probe.judge, probe._extract = Judge(name="toy", version="1"), None
    monkeypatch.setattr("anonkit_evaluators.emotion._load", lambda *_: probe)
    folds = {clip.speaker: clip.sex for clip in demo.tests}

    def corpus(name):
        pairs = [(clip, emotion) for clip in demo.tests for emotion in ("ang", "sad")]
        return EmotionCorpus(
            name, [replace(c, id=name, emotion=e, text=e) for c, e in pairs], folds
        )

    def anonymized(clips):
        if clips[0].id == "absent":
            raise NotRun("the folder lacks it")
        swap = {"ang": "sad", "sad": "ang"} if clips[0].id == "swapped" else {}
        return [replace(clip, text=swap.get(clip.text, clip.text)) for clip in clips]

    toy = study(emotion_corpora=[*map(corpus, ("swapped", "kept", "absent"))])
    toy.anonymized = anonymized
    toy.measure = lambda judge, function, clips: [np.array([c.text == "ang"]) for c in clips]
    values = measure(Emotion, toy)
    keys = "uar", "uar_refitted", "uar.kept", "uar_refitted.kept"
    assert [values[key] for key in keys] == [0, 100, 100, 100]
    (gap,) = Emotion(EmotionOptions()).evaluate(toy).gaps
    assert (gap.measure.key, gap.measure.label) == ("uar.absent", "UAR %, absent")


@pytest.mark.download
def test_emotion_reports_recall_by_class(study, demo):
    """McAdams's timbre stands in for an emotion, which the demo corpus lacks."""
    plain = demo.enrolment[::4]
    versions = {"hap": plain, "sad": study("mcadams").anonymized(plain)}
    clips = [replace(clip, emotion=name) for name in versions for clip in versions[name]]
    folds = {clip.speaker: str(number % 3) for number, clip in enumerate(plain)}
    emotion = Emotion(EmotionOptions())
    figures = emotion.evaluate(study(emotional=clips, folds=folds)).figures
    uar, refitted, happy, sad = (figure.draws[0] for figure in figures)
    keys = [figure.measure.key for figure in figures]
    assert keys == ["uar", "uar_refitted", "recall.hap", "recall.sad"]
    assert uar == refitted
    assert uar == pytest.approx((happy + sad) / 2)
    assert uar > 70
    with pytest.raises(NotRun, match="no emotion labels"):
        emotion.evaluate(study())
