import av
import numpy as np
import pytest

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


@pytest.fixture
def encode(tmp_path, sample_path):
    def encode(name, codec, rate, **options):
        with av.open(tmp_path / name, "w", container_options=options) as container:
            stream = container.add_stream(codec, rate, layout="mono", bit_rate=96000)
            frame = av.AudioFrame.from_ndarray(read_audio(sample_path, rate)[None], "flt", "mono")
            frame.rate, frame.pts = rate, 0
            container.mux(stream.encode(frame) + stream.encode(None))
        return tmp_path / name

    return encode


@pytest.mark.parametrize(("name", "codec", "rate"), FORMATS)
def test_each_format_gives_the_speech_and_is_refused_when_cut(encode, speech, name, codec, rate):
    path = encode(name, codec, rate)
    heard = read_audio(path, 16000)
    assert heard.dtype == np.float32
    assert -1 <= len(heard) - len(speech) < 400
    assert np.corrcoef(heard[:100000], speech[:100000])[0, 1] > 0.9

    assert_refused_when_cut(path)


def assert_refused_when_cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(AnonkitError, match=r"truncated|damaged"):
        read_audio(path, 16000)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("browser.webm", "libopus", {"live": "1"}),
        ("big.wav", "pcm_s16le", {"rf64": "always"}),
        ("dictation.wma", "wmav2", {}),
    ],
)
def test_what_recorders_write_is_read_and_refused_when_cut(encode, speech, name, codec, options):
    path = encode(name, codec, 48000, **options)
    assert len(read_audio(path, 16000)) == pytest.approx(len(speech), abs=800)
    assert_refused_when_cut(path)


def test_a_cut_sphere_file_is_refused(put_audio):
    path = put_audio("a.sph", format="NIST")
    assert len(read_audio(path, 16000)) == 16000
    assert_refused_when_cut(path)


def test_a_file_that_states_too_great_a_length_is_refused_unread(put_audio):
    data = bytearray((path := put_audio("a.flac")).read_bytes())
    data[21] |= 0x02  # Adds 2**33 to the number of samples in the header.
    path.write_bytes(data)
    with pytest.raises(AnonkitError, match="longer than the limit of 100 hours"):
        read_audio(path, 16000)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.flac", "flac"), ("a.opus", "libopus"), ("a.webm", "libopus")]
)
def test_damage_in_the_middle_is_refused(encode, name, codec):
    path = encode(name, codec, 48000)
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 500] = bytes(500)
    path.write_bytes(data)
    with pytest.raises(AnonkitError, match="damaged"):
        read_audio(path, 16000)


def test_mp3_files_of_two_rates_laid_end_to_end_are_read_whole(encode, speech):
    path = encode("a.mp3", "libmp3lame", 44100)
    path.write_bytes(path.read_bytes() + encode("b.mp3", "libmp3lame", 32000).read_bytes())
    assert len(read_audio(path, 16000)) == pytest.approx(2 * len(speech), abs=3200)


def test_a_wav_written_to_a_pipe_is_not_taken_for_truncated(put_audio):
    path = put_audio("a.wav")
    data = path.read_bytes()
    path.write_bytes(data[:40] + b"\xff" * 4 + data[44:])
    assert len(read_audio(path, 16000)) == 16000


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (1, 0), (0, 1), (0, 0, 0, 1, 0, 0, 0, 0, 1)])
def test_channels_that_add_nothing_change_nothing(put_audio, speech, sample_path, gains):
    path = put_audio("a.wav", speech[:, None] * gains, subtype="FLOAT")
    np.testing.assert_array_equal(read_audio(path, 16000), speech)
    assert Recording.from_file(path).fingerprint == Recording.from_file(sample_path).fingerprint


def test_both_sides_of_a_call_are_kept(put_audio, speech):
    path = put_audio("a.wav", np.stack([speech, speech[::-1]], axis=1), subtype="FLOAT")
    np.testing.assert_allclose(read_audio(path, 16000), (speech + speech[::-1]) / 2, atol=1e-6)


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
