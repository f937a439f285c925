import numpy as np
import pytest

from anonkit import read_audio
from anonkit.audio import Recording


def assert_spoken_at(path, speech, source, time):
    start = round(source * 16000)
    expected, found = speech[start:][:4000], read_audio(path, 16000)[round(time * 16000) - 160 :]
    assert np.correlate(found[:4320], expected).max() > 0.8 * expected @ expected


@pytest.mark.parametrize("name", ["a.opus", "a.webm", "a.mp4"])
def test_a_late_start_is_silence(encode, speech, name):
    path = encode(name, "libopus", 48000, clock=lambda t: t + 0.86)
    assert_spoken_at(path, speech, 1, 1.86)
    assert not read_audio(path, 16000)[:13000].any()
    assert Recording.from_file(path).notices == []


@pytest.mark.parametrize("name", ["a.opus", "a.webm", "a.ts"])
def test_a_broadcast_joined_late_starts_at_once(encode, speech, name):
    path = encode(name, "libopus", 48000, clock=lambda t: t + 7200)
    assert_spoken_at(path, speech, 1, 1)
    assert Recording.from_file(path).notices == []


@pytest.mark.parametrize(("name", "options"), [("a.webm", {}), ("a.opus", {"page_duration": "1"})])
@pytest.mark.parametrize("left", [3, 0.2])
def test_a_pause_is_silence_and_is_reported(encode, speech, name, options, left):
    talk = np.repeat(speech[:64000], 3)[None]
    pause = 4 - left
    path = encode(
        name, "libopus", 48000, tracks=[talk], clock=lambda t: t + 2 * (t >= pause), **options
    )
    recording = Recording.from_file(path)
    assert recording.length / 48000 == pytest.approx(6, abs=0.02)
    assert "silence fills 2.00 s" in recording.notices[0]
    assert not read_audio(path, 48000)[round((pause + 0.1) * 48000) :][:86400].any()


def test_a_change_of_clock_in_an_mpeg_stream_adds_nothing(encode, speech):
    path = encode("a.ts", "libopus", 48000, clock=lambda t: t + 3600 * (t >= 2))
    assert len(read_audio(path, 16000)) == pytest.approx(len(speech), abs=800)
