import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from anonkit.check.streams import StreamReader, split_at_pauses

RATE = 16000


@given(st.lists(st.tuples(st.integers(0, 150), st.integers(0, 60))), st.integers(1, 30))
def test_the_reader_returns_any_spans_in_order(spans, blocks):
    whole = np.arange(1, 101, dtype=np.float32)
    reader = StreamReader(np.array_split(whole, blocks))
    for start, length in sorted(spans):
        assert np.array_equal(reader.read(start, length), np.pad(whole, (0, 200))[start:][:length])


@given(st.integers(1, 6 * RATE), st.integers(1, 5))
def test_pieces_cover_the_audio_once(talk, length, blocks):
    starts, pieces = zip(*split_at_pauses(np.array_split(talk[:length], blocks), 2), strict=True)
    assert np.allclose(np.concatenate(pieces), talk[:length])
    assert list(starts) == [0, *np.cumsum([len(piece) for piece in pieces])[:-1]]
    assert all(min(length, RATE // 10) <= len(piece) <= 2 * RATE for piece in pieces)
