from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonkit_evaluators.words import Words, WordsOptions, count_errors, normalize


def test_errors_are_counted_over_normalized_words():
    assert normalize(" It\u2019s  eleven o'clock, José!") == "IT'S ELEVEN O'CLOCK JOSÉ"
    assert count_errors("A B C D", "A X C") == (2, 4, 3, 7)
    assert count_errors("A B", "") == (2, 2, 3, 3)


@given(st.text())
def test_a_transcript_has_no_errors_against_itself(text):
    reference = normalize(f"a {text}")
    assert count_errors(reference, reference)[::2] == (0, 0)


@pytest.mark.download
@pytest.mark.parametrize("options", [{}, {"judge": "whisper", "model": "openai/whisper-tiny"}])
def test_recognizers_find_the_words(study, demo, measure, options):
    clip = next(clip for clip in demo.tests if "library" in clip.text or "back gate" in clip.text)
    words = len(clip.text.split())
    wrong = replace(clip, text=clip.text + " please")
    values = measure(Words, study(tests=[clip, wrong]), **options)
    assert values["wer"] == pytest.approx(100 / (2 * words + 1))


@pytest.mark.download
def test_without_transcripts_the_original_is_the_reference_and_the_figure_says_so(study, demo):
    tests = [replace(clip, text=None) for clip in demo.tests[:2]]
    wer = Words(WordsOptions()).evaluate(study(tests=tests)).figures[0]
    assert wer.draws[0] == 0
    assert "transcript of the original in 2 of 2" in wer.detail
