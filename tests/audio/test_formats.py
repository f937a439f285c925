"""Each kind of output, and inputs that are hard on a method."""

import av
import numpy as np
import pytest
import soundfile

import anonkit
from anonkit import Pipeline, read_audio
from anonkit.audio.formats import FORMATS

KEY = "a key that is long enough"


@pytest.mark.parametrize("rate", [8000, 37800])
@pytest.mark.parametrize("name", FORMATS)
def test_each_format_holds_what_a_wav_does(make_method, put_audio, sample_path, name, rate):
    source = put_audio("in/访谈 1.WAV", read_audio(sample_path, rate)[rate // 2 :][:rate], rate)
    pipeline = Pipeline(make_method())
    plain, made = (
        anonkit.run(source.parent, source.parent.with_name("out"), pipeline, format=each).written[0]
        for each in ("wav", name.upper())
    )
    assert made.name == f"访谈 1.{name}"
    with av.open(made) as container:
        assert [stream.cctx.codec.id for stream in container.streams] == [
            av.Codec(FORMATS[name].codec, "w").id
        ]
    heard = read_audio(made, 8000)
    assert 0 <= len(heard) - 8000 < (1024 if FORMATS[name].codec in ("aac", "libmp3lame") else 1)
    assert np.corrcoef(heard[:8000], read_audio(plain, 8000))[0, 1] > 0.9


@pytest.mark.parametrize("name", FORMATS)
def test_a_50_ms_clip_can_be_written_and_read(make_method, put_audio, speech, tmp_path, name):
    source = put_audio("a.wav", speech[16000:16800])
    made = anonkit.run(source, tmp_path / f"b.{name}", Pipeline(make_method())).output
    assert 800 <= len(read_audio(made, 16000)) <= 1152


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
    made, rate = soundfile.read(anonkit.run(source, tmp_path / "out.wav", method, key=KEY).output)
    assert (len(made), rate) == (24000, 8000)
    loudness = [np.log(x.reshape(-1, 400).std(axis=1) + 1e-3) for x in (call, made)]
    assert np.corrcoef(*loudness)[0, 1] > 0.7


@pytest.mark.parametrize("method", ["mcadams", "pitch-shift"])
def test_clipped_speech_is_changed_and_does_not_clip(speech, method):
    clipped = (30 * speech[:32000]).clip(-1, 1)
    made = anonkit.anonymize(clipped, 16000, method, key=KEY)
    assert 0.1 < np.abs(made).max() < 0.9
    assert abs(np.corrcoef(made, clipped)[0, 1]) < 0.7


def test_minutes_of_silence_stay_silent_and_the_voice_returns(tones, voice_at, speech):
    talk = speech[8000:40000]
    made = tones().anonymize(np.r_[talk, np.zeros(120 * 16000), talk], 16000)
    assert len(made) == 124 * 16000
    assert not made[5 * 16000 : 119 * 16000].any()
    assert voice_at(made, 1) == voice_at(made, 123)
