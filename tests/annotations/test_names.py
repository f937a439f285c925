import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonkit.annotations.names import is_anonymous, unify_case


@pytest.mark.parametrize(
    "name", ["speaker1", "SPEAKER_00", "spk_0", "Speaker 2", "Speaker B", "A", "S1", "0", "Guest-1"]
)
def test_a_diarizer_s_labels_are_anonymous(name):
    assert is_anonymous(name)


@pytest.mark.parametrize("name", ["ann", "p01", "007", "1272", "Spike", "Sam", "Speaker Pelosi"])
def test_names_and_study_ids_are_not(name):
    assert not is_anonymous(name)


@given(st.permutations(["ann", "Ann", "ANN", "Bob", "eve"]))
def test_one_spelling_is_chosen_in_any_order_and_a_consistent_one_stays(names):
    assert unify_case(names) == {
        "ann": "ANN",
        "Ann": "ANN",
        "ANN": "ANN",
        "Bob": "Bob",
        "eve": "eve",
    }
