"""Each kind of output, and inputs that are hard on a method."""

import av
import numpy as np
import pytest
import soundfile

import anonkit
from anonkit import Pipeline, read_audio
from anonkit.audio.encode import write_audio
from anonkit.audio.formats import FORMATS

pytestmark = pytest.mark.filterwarnings(
    "error::av.error.UnusedOptionWarning", "error::DeprecationWarning:anonkit"
)

KEY = "a key that is long enough"


@pytest.mark.parametrize("rate", [8000, 37800])
@pytest.mark.parametrize("name", FORMATS)
def test_each_format_holds_what_a_wav_does(make_method, put_audio, sample_path, name, rate):
    source = put_audio("in/访谈 1.WAV", read_audio(sample_path, rate)[rate // 2 :][:rate], rate)
    pipeline = Pipeline(make_method())
    plain, output = (
        anonkit.run(source.parent, source.parent.with_name("out"), pipeline, format=each).written[0]
        for each in ("wav", name.upper())
    )
    assert output.name == f"访谈 1.{name}"
    with av.open(output) as container:
        assert [stream.cctx.codec.id for stream in container.streams] == [
            av.Codec(FORMATS[name].codec, "w").id
        ]
    decoded = read_audio(output, 8000)
    assert 0 <= len(decoded) - 8000 < (1024 if FORMATS[name].codec in ("aac", "libmp3lame") else 1)
    assert np.corrcoef(decoded[:8000], read_audio(plain, 8000))[0, 1] > 0.9


@pytest.mark.parametrize("name", FORMATS)
def test_a_50_ms_clip_can_be_written_and_read(make_method, put_audio, speech, tmp_path, name):
    source = put_audio("a.wav", speech[16000:16800])
    output = anonkit.run(source, tmp_path / f"b.{name}", Pipeline(make_method())).output
    assert 800 <= len(read_audio(output, 16000)) <= 1152


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 24000, 44100])
def test_an_mp3_has_no_delay(sample_path, tmp_path, rate):
    samples = read_audio(sample_path, rate)[rate // 2 :][:rate]
    write_audio(tmp_path / "a.mp3", [samples], rate)
    assert np.corrcoef(soundfile.read(tmp_path / "a.mp3")[0], samples)[0, 1] > 0.95


def test_a_long_ogg_is_whole(make_method, put_audio, speech, tmp_path):
    source = put_audio("a.wav", np.resize(speech, 100 * 8000 + 1), 8000)
    anonkit.run(source, tmp_path / "out.ogg", Pipeline(make_method()))
    assert len(read_audio(tmp_path / "out.ogg", 8000)) == 100 * 8000 + 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.wav --format doc", "format must be one of wav, flac"),
        ("a.wav -o b.mp3 --format flac", "does not end in .flac"),
        ("data --format flac", "always written as WAV"),
        ("data --channels split", "with one channel"),
        ("a.wav -o b.mp3 --channels split", "can hold 2 channels, not 3"),
    ],
)
def test_a_format_that_cannot_be_is_refused(command, kaldi_dir, put_audio, arguments, cause):
    put_audio("a.wav", np.zeros((800, 3)))
    done = command("run", "-m", "mcadams", *arguments.split())
    assert (done.status, done.out) == (1, "")
    assert cause in done.err


@pytest.mark.parametrize("method", ["mcadams", "pitch-shift"])
def test_a_telephone_call_keeps_its_rate_and_its_rhythm(put_audio, sample_path, tmp_path, method):
    call = read_audio(sample_path, 8000)[:24000]
    source = put_audio("call.wav", call, 8000, subtype="ULAW")
    output, rate = soundfile.read(anonkit.run(source, tmp_path / "out.wav", method, key=KEY).output)
    assert (len(output), rate) == (24000, 8000)
    loudness = [np.log(x.reshape(-1, 400).std(axis=1) + 1e-3) for x in (call, output)]
    assert np.corrcoef(*loudness)[0, 1] > 0.7


@pytest.mark.parametrize("method", ["mcadams", "pitch-shift"])
def test_clipped_speech_is_changed_and_does_not_clip(speech, method):
    clipped = (30 * speech[:32000]).clip(-1, 1)
    output = anonkit.anonymize(clipped, 16000, method, key=KEY)
    assert 0.1 < np.abs(output).max() < 0.9
    assert abs(np.corrcoef(output, clipped)[0, 1]) < 0.7


def test_minutes_of_silence_stay_silent_and_the_voice_returns(tones, voice_at, speech):
    talk = speech[8000:40000]
    output = tones().anonymize(np.r_[talk, np.zeros(120 * 16000), talk], 16000)
    assert len(output) == 124 * 16000
    assert not output[5 * 16000 : 119 * 16000].any()
    assert voice_at(output, 1) == voice_at(output, 123)
