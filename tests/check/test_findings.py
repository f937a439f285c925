import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import anonkit
from anonkit.annotations.spans import parse_span
from anonkit.check.findings import format_time

RATE = 16000


@given(st.floats(0, 100 * 3600))
def test_times_are_written_as_mute_reads_them(seconds):
    span = parse_span(f"{format_time(seconds)}-{format_time(seconds + 1)}")
    assert span.start == pytest.approx(seconds, abs=0.051)


def test_a_notebook_shows_a_table_without_markup_or_words(fake_models, put_audio, talk, changed):
    output = np.r_[np.full(2 * RATE, 0.01) * (-1) ** np.arange(2 * RATE), changed[2 * RATE :]]
    report = anonkit.check_release(put_audio("a.wav", talk), put_audio("<b>.wav", output))
    table = report._repr_html_()
    assert "<td>&lt;b&gt;.wav</td><td>passed</td>" in table
    assert report.findings[0].lost
    assert "WORD" not in table
    assert '"likeness":' in report.model_dump_json()
