import numpy as np
import pytest

from anonkit import AnonkitError, read_audio
from anonkit.audio import Recording

LIST = b"LIST\x90\0\0\0INFOIART\x84\0\0\0" + b"Ren\xe9e\0".ljust(132, b" ")


@pytest.mark.parametrize("stated", [0, 32000])
@pytest.mark.parametrize("kind", ["wav", "rf64", "w64", "aiff", "caf"])
def test_audio_beyond_a_stale_header_is_read(put_audio, speech, kind, stated):
    whole = put_audio(f"whole.{kind}", speech).read_bytes()
    path = put_audio(f"a.{kind}", speech[:stated])
    header = len(whole) - 2 * len(speech)
    path.write_bytes(stale := path.read_bytes()[:header] + whole[header:])
    np.testing.assert_allclose(read_audio(path, 16000), speech, atol=1e-4)
    assert "too short a length" in Recording.from_file(path).notices[0]
    assert path.read_bytes() == stale


@pytest.mark.parametrize(
    "trailer", [LIST, LIST[:100], b"TAG" + b"x" * 125, bytes(2048), b"\xff" * 5, LIST + b"\1" * 999]
)
@pytest.mark.parametrize(("length", "subtype"), [(8000, "PCM_16"), (8001, "PCM_U8")])
def test_tags_and_padding_are_not_taken_for_audio(put_audio, speech, trailer, length, subtype):
    path = put_audio("a.wav", speech[:length], subtype=subtype)
    path.write_bytes(path.read_bytes() + trailer)
    recording = Recording.from_file(path)
    assert (recording.length, recording.notices) == (length, [])


def test_tags_that_are_not_utf_8_are_harmless(put_audio):
    data = (path := put_audio("a.wav")).read_bytes()
    path.write_bytes(data[:36] + LIST + data[36:])
    assert len(read_audio(path, 16000)) == 16000


def test_concatenated_wav_files_are_read_whole(put_audio):
    path = put_audio("a.wav")
    path.write_bytes((path.read_bytes() + LIST) * 2)
    assert len(read_audio(path, 16000)) == pytest.approx(32000, abs=200)


@pytest.mark.parametrize("stated", [2**32 - 1, 0x7FFFF000, 32044, 32036])
def test_a_placeholder_or_a_size_that_counts_the_header_is_no_damage(put_audio, stated):
    data = (path := put_audio("a.wav")).read_bytes()
    path.write_bytes(data[:40] + stated.to_bytes(4, "little") + data[44:])
    recording = Recording.from_file(path)
    assert (recording.length, recording.notices) == (16000, [])


def test_big_endian_wav_is_refused_and_not_read_as_noise(put_audio):
    with pytest.raises(AnonkitError, match="big-endian"):
        read_audio(put_audio("a.wav", endian="BIG"), 16000)


def test_a_truncated_wav_says_how_much_is_left(put_audio):
    path = put_audio("a.wav")
    path.write_bytes(path.read_bytes()[: 44 + 16000])
    (notice,) = Recording.from_file(path).notices
    assert "only 0.50 s of 1.00 s" in notice
