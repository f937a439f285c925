from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from anonkit.annotations.model import Annotations, Turn


@given(st.lists(st.tuples(st.integers(0, 25), st.integers(1, 8)), max_size=6))
def test_muted_spans_are_merged_and_clipped(spans):
    muted = Annotations.of([], [(at, at + length) for at, length in spans], "mix").muted(20)
    expected = {second for at, length in spans for second in range(at, min(at + length, 20))}
    assert [second for start, end in muted for second in range(start, end)] == sorted(expected)
    assert all(before[1] < after[0] for before, after in pairwise(muted))


def test_letter_case_does_not_make_another_speaker():
    assert Annotations.of([Turn(0, 1, "ann"), Turn(1, 2, "Ann")], [], "mix").names == {"Ann"}
    assert Annotations.of([], [], "ann,Ann,").channel_names == ("Ann", "Ann", None)
