import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonkit import AnonkitError
from anonkit.annotations.spans import parse_spans


@pytest.mark.parametrize(
    "line",
    [
        "0:01-0:02, 0:04-0:07",
        "0:01-0:02,0:04-0:07",
        "1-2; 4-7",
        "1-2 4-7 names",
        "1 to 2 and 4 to 7",
        "3) 0:01 - 0:02 her name 0:04 - 0:07 her street",
        "1-2 name, 4-7 street",
    ],
)
def test_every_span_on_a_line_is_read(line):
    assert parse_spans(line)[0] == [(1, 2), (4, 7)]


@pytest.mark.parametrize(
    "line",
    ["1. 0:04 - 0:07 her name", "1) 4 7", "#2: 4-7", "- 4-7", "4-7 speaker 2", "[0:04-0:07] S1"],
)
def test_numbering_and_labels_are_not_times(line):
    assert parse_spans(line)[0] == [(4, 7)]


@pytest.mark.parametrize(
    "line",
    [
        "1 4 7",
        "1,4,7,name",
        "1\t0:04\t0:07",
        "1 0:04 - 0:07",
        "1 - 4 - 7",
        "1 2 4 7",
        "1-2, 0:04",
        "1-2 name, also at 9",
        "1-2 name 4-7",
        "1-2 name (4-7)",
        "1-2 name 4 7",
        "1-2, 7-4",
    ],
)
def test_a_line_with_a_time_left_over_is_refused(line):
    with pytest.raises(AnonkitError):
        parse_spans(line)


@given(
    starts=st.lists(st.integers(0, 3000), min_size=1, max_size=3),
    marker=st.sampled_from(["", "1. ", "1 ", "1.", "2) ", "3, ", "3\t", "* "]),
    dash=st.sampled_from(["-", " - ", " ", ",", " to ", "\u2013"]),
    between=st.sampled_from([", ", ",", " ", ";", " and ", " name ", " / ", " - "]),
)
def test_a_line_is_read_whole_or_refused(starts, marker, dash, between):
    spans = [(start, start + 3) for start in starts]
    texts = [dash.join(f"{time // 60}:{time % 60:02}" for time in span) for span in spans]
    try:
        found, _ = parse_spans(marker + between.join(texts))
    except AnonkitError:
        assert marker or len(spans) > 1
    else:
        assert found == spans
