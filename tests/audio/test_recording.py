from concurrent.futures import CancelledError
from threading import Event

import numpy as np
import pytest

from anonkit import AnonkitError, read_audio
from anonkit.audio import Recording


def samples(recording):
    return np.concatenate(list(recording.blocks(16000)))


@pytest.mark.parametrize(("name", "codec"), [("a.mka", "flac"), ("a.mov", "pcm_s16le")])
def test_the_default_track_is_taken_unless_another_is_chosen(encode, speech, name, codec):
    path = encode(name, codec, 16000, tracks=[speech[None, ::-1], speech[None]], default=1)
    recording = Recording.from_file(path)
    np.testing.assert_allclose(samples(recording), speech, atol=1e-4)
    assert recording.tracks == 2
    assert "has 2 audio tracks; took track 2" in recording.notices[0]
    np.testing.assert_allclose(samples(Recording.from_file(path, 1)), speech[::-1], atol=1e-4)


def test_a_silent_default_track_gives_way_to_one_with_sound(encode, speech):
    tracks = [0 * speech[None], 0 * speech[None], speech[None]]
    path = encode("a.mka", "flac", 16000, tracks=tracks, default=0)
    assert "took track 3, since track 1 is silent" in Recording.from_file(path).notices[0]
    assert Recording.from_file(path, track=1).level is None


def test_one_channel_can_be_picked(put_audio, speech, sample_path):
    path = put_audio("a.wav", np.stack([speech[::-1], speech], axis=1), subtype="FLOAT")
    recording = Recording.from_file(path, channel=2)
    np.testing.assert_array_equal(samples(recording), speech)
    assert recording.fingerprint == Recording.from_file(sample_path).fingerprint


@pytest.mark.parametrize("number", [-1, 0, 2])
@pytest.mark.parametrize("what", ["track", "channel"])
def test_a_track_or_channel_that_is_not_there_is_refused(sample_path, what, number):
    with pytest.raises(AnonkitError, match=f"{what} {number}; it has 1"):
        Recording.from_file(sample_path, **{what: number})


@pytest.mark.parametrize(("layout", "count"), [("5.1", 6), ("5.1(side)", 6), ("7.1", 8)])
def test_surround_sound_is_weighted_toward_the_centre(encode, speech, layout, count):
    channels = np.random.default_rng(0).normal(0, speech.std(), (count, len(speech)))
    channels[2] = speech
    path = encode("a.wav", "pcm_s16le", 16000, tracks=[channels], layout=layout)
    assert np.corrcoef(read_audio(path, 16000), speech)[0, 1] > 0.8


def test_speech_on_the_lfe_channel_alone_is_kept(encode, speech):
    channels = speech * np.array([[0], [0], [0], [1], [0], [0]])
    path = encode("a.flac", "flac", 16000, tracks=[channels], layout="5.1")
    np.testing.assert_allclose(read_audio(path, 16000), speech, atol=1e-4)


def test_decoding_can_be_stopped(sample_path):
    (stop := Event()).set()
    with pytest.raises(CancelledError):
        Recording.from_file(sample_path, stop=stop)


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (1, 0), (0, 1), (0, 0, 0, 1, 0, 0, 0, 0, 1)])
def test_channels_that_add_nothing_change_nothing(put_audio, speech, sample_path, gains):
    path = put_audio("a.wav", speech[:, None] * gains, subtype="FLOAT")
    np.testing.assert_array_equal(read_audio(path, 16000), speech)
    assert Recording.from_file(path).fingerprint == Recording.from_file(sample_path).fingerprint


def test_both_sides_of_a_call_are_kept(put_audio, speech):
    path = put_audio("a.wav", np.stack([speech, speech[::-1]], axis=1), subtype="FLOAT")
    np.testing.assert_allclose(read_audio(path, 16000), (speech + speech[::-1]) / 2, atol=1e-6)
