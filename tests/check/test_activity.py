import numpy as np
import pytest

import anonkit

RATE = 16000


@pytest.fixture
def loss(fake_models, put_audio, tmp_path):
    """Return why an output, given as samples, is unusable, or None if it passes."""

    def run(original, output, **settings):
        path = tmp_path / original if isinstance(original, str) else put_audio("a.wav", original)
        report = anonkit.check_release(
            path, put_audio("b.wav", output), recognizer="none", **settings
        )
        (finding,) = report.findings
        assert finding.verdict == ("speech lost" if finding.loss else "passed")
        return finding.loss

    return run


def silenced(samples, start, end):
    samples = samples.copy()
    samples[start * RATE : end * RATE] = 0
    return samples


def test_an_output_without_speech_fails(loss, talk, changed):
    noise = np.random.default_rng(0).normal(size=len(talk))
    assert loss(talk, 0 * talk) == loss(talk, 2e-5 * noise) == "the output is silent"
    assert loss(talk, 0.05 * noise) == "100% of the speech is missing"
    assert "of the speech is missing" in loss(talk, silenced(changed, 3, 99))
    assert loss(0.05 * noise, 0 * talk) == "the output is silent"
    assert loss(0 * talk, 0 * talk) is None


def test_muted_spans_pass(loss, talk, changed):
    assert loss(talk, silenced(changed, 4, 7)) is None
    assert loss(talk, silenced(changed, 1, 8), mute="1-8") is None
    assert loss(talk, 0 * talk, mute="0-99") is None
    assert loss(talk, 0 * talk, mute="4-7") == "the output is silent"


def test_a_listed_span_must_be_silent(check, put_audio, talk, changed):
    put_audio("a.wav", talk)
    put_audio("b.wav", silenced(changed, 4, 6))
    status, findings = check("a.wav", "b.wav", "--mute", "4-7")
    assert (status, findings["b.wav"]["passages"][0]["kind"]) == (3, "unmuted")


@pytest.mark.parametrize("overlap", [False, True])
@pytest.mark.parametrize("gain", [1, 0.2])
def test_a_dropped_channel_fails(loss, scramble, talk, other_talk, overlap, gain):
    first, second = talk, gain * other_talk
    if not overlap:
        first, second = silenced(first, 7, 99), silenced(second, 0, 7)
    call = np.c_[first, second]
    assert "speech of channel 2 is missing" in loss(call, scramble(first))
    assert loss(call, scramble(first + second)) is None
    assert loss(call, scramble(first), channel=1) is None


def test_each_channel_of_a_split_output_is_needed(loss, scramble, talk, other_talk, changed):
    call = np.c_[talk, other_talk]
    assert loss(call, np.c_[changed, scramble(other_talk)]) is None
    assert "channel 2" in loss(call, np.c_[changed, 0 * changed])
    assert "channel 2" in loss(call, np.c_[changed, changed])


def test_a_channel_without_speech_of_its_own_may_be_dropped(loss, talk, changed):
    timecode = 0.3 * np.sin(np.arange(len(talk)) * 0.4)
    assert loss(np.c_[timecode, talk], changed) is None
    assert loss(np.c_[talk, 0.5 * np.roll(talk, 40)], changed) is None


def test_a_dropped_track_fails(loss, put_tracks, talk, other_talk, changed):
    put_tracks("two.mkv", talk, other_talk)
    assert loss("two.mkv", changed) == "the speech of track 2 is missing"
    assert loss("two.mkv", changed, track=1) is None
    put_tracks("second.mkv", 0 * talk, talk)
    assert loss("second.mkv", 0 * talk) == "the output is silent"
    assert loss("second.mkv", changed) is None
