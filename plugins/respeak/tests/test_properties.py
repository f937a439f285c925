"""The parts that need no model."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anonkit import Samples
from anonkit_respeak.text import outside_loops, speakable
from anonkit_respeak.timeline import OVERRUN, RATE, Span, arrange, find_phrases
from anonkit_respeak.voice import fit_durations

quick = settings(derandomize=True, max_examples=50, deadline=None, database=None)


@quick
@given(st.sets(st.integers(0, 5 * RATE), max_size=12), st.floats(0.2, 2))
def test_phrases_start_on_time_and_leave_pauses_silent(edges: set[int], pause: float) -> None:
    ordered = sorted(edges)
    speech = list(map(Span, ordered[::2], ordered[1::2]))
    is_speech = np.zeros(5 * RATE, bool)
    for span in speech:
        is_speech[span.start : span.stop] = True
    phrases = find_phrases(is_speech, pause)

    def fill(text: str, limit: int) -> Samples:
        return np.full(limit, int(text), np.float32)

    output = arrange([str(n + 1) for n in range(len(phrases))], phrases, 5 * RATE, fill)
    assert len(output) == 5 * RATE
    assert all(output[span.start : span.stop].all() for span in speech)
    for number, phrase in enumerate(phrases, 1):
        filled = np.flatnonzero(output == number)
        assert filled[0] == phrase.start
        assert phrase.stop - 1 <= filled[-1] < phrase.stop + OVERRUN


@quick
@given(st.lists(st.floats(0, 20), min_size=1, max_size=60), st.integers(0, 600))
def test_fitting_drops_no_symbol_and_never_slows(durations: list[float], spare: int) -> None:
    most, natural = len(durations) + spare, np.maximum(np.ceil(durations), 1)
    frames = fit_durations(np.array(durations), most)
    assert frames.sum() <= most
    assert ((frames >= 1) & (frames <= natural)).all()
    assert natural.sum() > most or (frames == natural).all()


@quick
@given(st.text(st.sampled_from("[]<>\x00\x01 a.") | st.characters()))
def test_speakable_text_holds_no_command(text: str) -> None:
    assert speakable(text).isprintable()
    assert not set(speakable(text)) & set("[]<>")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("well " + "thank you. Thank you, " * 5 + "bye", "well thank you. bye"),
        ("no no no no no no", "no"),
        ("no no no I said", "no no no I said"),
        ("", ""),
    ],
)
def test_a_loop_is_cut_to_one_round(text: str, kept: str) -> None:
    words = text.split()
    assert [words[at] for at in outside_loops(words)] == kept.split()
