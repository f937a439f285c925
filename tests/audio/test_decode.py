import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonkit import AnonkitError, read_audio
from anonkit.audio import Recording

FORMATS = [
    ("a.wav", "pcm_s16le", 16000),
    ("a.wav", "pcm_s24le", 96000),
    ("a.wav", "pcm_f32le", 44100),
    ("a.wav", "pcm_mulaw", 8000),
    ("a.aiff", "pcm_s16be", 22050),
    ("访谈 one.FLAC", "flac", 48000),
    ("a.mp3", "libmp3lame", 44100),
    ("a.m4a", "aac", 44100),
    ("a.opus", "libopus", 48000),
    ("a.webm", "libopus", 48000),
    ("a.mka", "flac", 32000),
    ("a.caf", "pcm_s16le", 16000),
    ("a.au", "pcm_mulaw", 8000),
    ("a.w64", "pcm_s24le", 48000),
    ("a.avi", "pcm_s16le", 16000),
]


@pytest.mark.parametrize(("name", "codec", "rate"), FORMATS)
def test_each_format_gives_the_speech_even_when_cut(encode, speech, name, codec, rate):
    path = encode(name, codec, rate, **{"movflags": "faststart"} if name == "a.m4a" else {})
    decoded = read_audio(path, 16000)
    assert decoded.dtype == np.float32
    assert -1 <= len(decoded) - len(speech) < 400
    assert np.corrcoef(decoded[:100000], speech[:100000])[0, 1] > 0.9

    assert_read_in_part_when_cut(path)


def assert_read_in_part_when_cut(path):
    assert Recording.from_file(path).notices == []
    whole = read_audio(path, 16000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    part = read_audio(path, 16000)
    assert 0.5 < len(part) / len(whole) < 0.8
    np.testing.assert_allclose(part[:-3200], whole[: len(part) - 3200], atol=1e-4)
    assert "truncated" in Recording.from_file(path).notices[-1]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("browser.webm", "libopus", {"live": "1"}),
        ("big.wav", "pcm_s16le", {"rf64": "always"}),
        ("dictation.wma", "wmav2", {}),
    ],
)
def test_what_recorders_write_is_read_even_when_cut(encode, speech, name, codec, options):
    path = encode(name, codec, 48000, **options)
    assert len(read_audio(path, 16000)) == pytest.approx(len(speech), abs=800)
    assert_read_in_part_when_cut(path)


def test_a_cut_sphere_file_is_read(put_audio):
    path = put_audio("a.sph", format="NIST")
    assert len(read_audio(path, 16000)) == 16000
    assert_read_in_part_when_cut(path)


def test_a_file_that_states_too_great_a_length_is_refused_unread(put_audio):
    data = bytearray((path := put_audio("a.flac")).read_bytes())
    data[21] |= 0x02  # Adds 2**33 to the number of samples in the header.
    path.write_bytes(data)
    with pytest.raises(AnonkitError, match="longer than the limit of 100 hours"):
        read_audio(path, 16000)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.flac", "flac"), ("a.opus", "libopus"), ("a.m4a", "aac"), ("a.ts", "aac")],
)
def test_damage_in_the_middle_becomes_silence_and_is_reported(encode, name, codec):
    path = encode(name, codec, 48000)
    whole, data = read_audio(path, 16000), bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 1000] = bytes(1000)
    path.write_bytes(data)
    damaged = read_audio(path, 16000)
    assert len(damaged) == pytest.approx(len(whole), abs=2)
    assert np.corrcoef(damaged[80000:100000], whole[80000:100000])[0, 1] > 0.99
    assert "silence" in Recording.from_file(path).notices[0]


@pytest.mark.parametrize("offset", [1000, -100])
def test_a_bad_first_or_last_ogg_page_is_reported(encode, offset):
    data = bytearray((path := encode("a.opus", "libopus", 48000)).read_bytes())
    data[offset] ^= 0xFF
    path.write_bytes(data)
    assert "damaged" in Recording.from_file(path).notices[-1]


def test_a_bad_mp3_frame_becomes_silence(encode):
    path = encode("a.mp3", "libmp3lame", 44100, write_xing="0")
    whole, data = read_audio(path, 44100), path.read_bytes()
    path.write_bytes(data[:30000] + data[30100:])
    recording = Recording.from_file(path)
    assert recording.length == pytest.approx(len(whole), abs=1152)
    (notice,) = recording.notices
    assert notice.startswith("damaged; silence replaces 0.03 s, at 2.")


@pytest.mark.parametrize("padding", [bytes(2048), b"TAG" + bytes(125)])
def test_padding_after_an_mp3_is_no_damage(encode, padding):
    path = encode("a.mp3", "libmp3lame", 44100, write_xing="0")
    length = Recording.from_file(path).length
    path.write_bytes(path.read_bytes() + padding)
    recording = Recording.from_file(path)
    assert (recording.length, recording.notices) == (length, [])


def test_amr_frames_without_speech_keep_their_time(tmp_path):
    speech, comfort_noise, no_data = b"\x3c" + bytes(range(31)), b"\x44" + bytes(5), b"\x7c"
    (tmp_path / "a.amr").write_bytes(b"#!AMR\n" + (speech * 20 + comfort_noise + no_data * 29) * 2)
    recording = Recording.from_file(tmp_path / "a.amr")
    assert (recording.length, recording.notices) == (16000, [])


def test_raw_gsm_is_read(put_audio, speech):
    path = put_audio("a.gsm", speech[:48000:2], 8000, format="RAW", subtype="GSM610")
    assert np.corrcoef(read_audio(path, 8000), speech[:48000:2])[0, 1] > 0.9


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile a.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.wav\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["list.m3u8", "list.wav"])
def test_a_playlist_is_not_followed(put_audio, playlist, name):
    (path := put_audio("a.wav").with_name(name)).write_text(playlist)
    with pytest.raises(AnonkitError, match="not an audio file"):
        read_audio(path, 16000)


@given(seed=st.integers(0, 10**6), kind=st.sampled_from(FORMATS))
def test_random_damage_gives_audio_or_a_clear_error(encode, speech, seed, kind):
    rng, path = np.random.default_rng(seed), encode(*kind, tracks=[speech[None, 8000:40000]])
    data = np.fromfile(path, np.uint8)
    data[rng.integers(0, rng.choice([100, len(data)]), 5)] = rng.integers(0, 256, 5)
    data.tofile(path)
    try:
        assert Recording.from_file(path).length
    except AnonkitError as error:
        assert str(error).startswith(str(path))


def test_mp3_files_of_two_rates_laid_end_to_end_are_read_whole(encode, speech):
    path = encode("a.mp3", "libmp3lame", 44100)
    path.write_bytes(path.read_bytes() + encode("b.mp3", "libmp3lame", 32000).read_bytes())
    assert len(read_audio(path, 16000)) == pytest.approx(2 * len(speech), abs=3200)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (b"", "is empty"), (b"minutes of the meeting\n" * 50, "not an audio")],
)
def test_what_is_not_audio_is_named(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(AnonkitError, match=f"a.wav: .*{cause}"):
        read_audio(tmp_path / "a.wav", 16000)


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [([], 16000, "no audio"), ([0.1, np.nan], 16000, "not a number"), ([0.1], 100, "sample rate")],
)
def test_unusable_audio_is_named(put_audio, samples, rate, cause):
    with pytest.raises(AnonkitError, match=cause):
        read_audio(put_audio("a.wav", np.array(samples), rate, subtype="FLOAT"), 16000)
