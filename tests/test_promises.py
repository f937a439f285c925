"""What `anonkit run` promises its users, a section for each promise."""

import os
import socket
import subprocess
import sys

import av
import numpy as np
import pytest
import soundfile

import anonkit
from anonkit import AnonkitError, Pipeline

KEY = "correct horse battery staple"


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


# The original voice never gets out.


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x, rng: x, "let the original audio through"),
        (lambda x, rng: np.multiply(x, -0.3, out=x), "let the original audio through"),
        (lambda x, rng: np.r_[x[:8000], x[:7999:-1]], "let the original audio through"),
        (lambda x, rng: x[:0:-1], "returned shape"),
        (lambda x, rng: x * np.nan, "not a number"),
        (lambda x, rng: 1 / 0, "toy failed: ZeroDivisionError"),
    ],
)
def test_a_faulty_method_gives_no_output(make_method, sample_path, tmp_path, function, cause):
    with pytest.raises(AnonkitError, match=cause):
        anonkit.run(sample_path, tmp_path / "out.wav", Pipeline(make_method(function)))
    assert not files_in(tmp_path)


@pytest.mark.parametrize("length", [1, 100, 800, 100000])
def test_every_sample_comes_from_the_method(make_method, speech, length):
    mute = make_method(lambda samples, rng: np.zeros_like(samples), longest_clip=1.0)
    assert not Pipeline(mute).anonymize(speech[8000:][:length], 16000).any()


@pytest.mark.parametrize("method", ["mcadams", "pitch-shift"])
@pytest.mark.parametrize("length", [800, 16000])
def test_whispers_and_short_clips_are_changed_too(method, length):
    whisper = np.random.default_rng(0).normal(0, 0.01, length)
    output = anonkit.anonymize(whisper, 16000, method, key=KEY)
    assert abs(np.corrcoef(output, whisper)[0, 1]) < 0.7


# Pseudo-voices cannot be recomputed by outsiders.


@pytest.mark.parametrize("voices", ["utterance", "one"])
def test_only_the_same_key_gives_the_same_voice(speech, voices):
    outputs = [
        anonkit.anonymize(speech[:16000], 16000, "mcadams", voices=voices, key=key).tobytes()
        for key in (KEY, KEY, KEY + "!", None, None)
    ]
    assert outputs[0] == outputs[1]
    assert len(set(outputs)) == 4


def test_the_key_appears_nowhere(command, kaldi_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("ANONKIT_KEY", KEY)
    done = command("run", kaldi_dir, "-o", "out", "-m", "mcadams")
    assert done.status == 0
    assert KEY not in done.out + done.err + command("run", "--help").out
    assert not any(KEY.encode() in data for data in files_in(tmp_path).values())


# A pseudo-voice does not depend on the source speaker.


def test_the_draw_ignores_the_sex_and_the_sound_of_a_speaker(make_method, kaldi_dir, put_audio):
    draws = []
    method = make_method(lambda samples, rng: draws.append(rng.random()) or samples[::-1])
    pipeline = Pipeline(method, voices="speaker", workers=1)
    anonkit.run(kaldi_dir, kaldi_dir.with_name("out"), pipeline)
    (kaldi_dir / "spk2gender").write_text("ann m\nbob f\n")
    put_audio("data/audio/b1.flac")
    anonkit.run(kaldi_dir, kaldi_dir.with_name("again"), pipeline)
    assert draws[:3] == draws[3:]
    assert draws[0] == draws[1] != draws[2]


# Nothing rides along.


@pytest.mark.parametrize("name", ["out.wav", "out.flac"])
def test_tags_pictures_and_other_tracks_are_dropped(speech, tmp_path, name):
    with av.open(tmp_path / "in.mkv", "w") as container:
        container.metadata["title"] = "Jane Doe"
        picture = container.add_stream("mpeg4", 1, width=16, height=16)
        tracks = [container.add_stream("flac", 16000, layout="mono") for _ in range(2)]
        container.mux(picture.encode(av.VideoFrame(16, 16, "yuv420p")) + picture.encode(None))
        for track in tracks:
            track.metadata["artist"] = "Jane Doe"
            frame = av.AudioFrame.from_ndarray(speech[None, :16000], "flt", "mono")
            frame.rate, frame.pts = 16000, 0
            container.mux(track.encode(frame) + track.encode(None))
    anonkit.run(tmp_path / "in.mkv", tmp_path / name, "mcadams")
    with av.open(tmp_path / name) as container:
        assert [stream.type for stream in container.streams] == ["audio"]
        assert not container.metadata
    assert b"Jane" not in (tmp_path / name).read_bytes()


# Inputs are never changed, and outputs appear whole or not at all.


@pytest.mark.parametrize("output", ["in/a.wav", "link/a.wav", "in/../in/a.wav"])
def test_an_input_is_never_overwritten(put_audio, tmp_path, output):
    source = put_audio("in/a.wav")
    (tmp_path / "link").symlink_to("in")
    before = files_in(tmp_path)
    with pytest.raises(AnonkitError, match="never overwritten"):
        anonkit.run(source, tmp_path / output, "mcadams")
    assert files_in(tmp_path) == before


@pytest.mark.skipif(os.name != "posix", reason="needs resource limits")
def test_a_full_disk_leaves_nothing(sample_path, tmp_path):
    code = (
        "import resource; from anonkit.cli.main import main;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (215000, 215000)); main()"
    )
    arguments = [sys.executable, "-B", "-c", code, "run", sample_path, "-m", "mcadams"]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "cannot be written" in done.stderr
    assert not files_in(tmp_path)


def test_a_late_failure_leaves_the_old_output(make_method, sample_path, tmp_path):
    answers = iter([np.flip, np.flip, np.shape])
    method = make_method(lambda samples, rng: next(answers)(samples), longest_clip=2.0)
    output = anonkit.run(sample_path, tmp_path / "out.wav", Pipeline(make_method())).output
    before = files_in(tmp_path)
    with pytest.raises(AnonkitError, match=r"returned shape.*still the output of an earlier run"):
        anonkit.run(sample_path, output, Pipeline(method, workers=1))
    assert files_in(tmp_path) == before


# Audio stays on the machine.


def test_neither_a_url_nor_a_playlist_is_followed(command, put_audio, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.wav"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n"
        (tmp_path / "list.m3u8").write_text(playlist)
        (tmp_path / "list.wav").write_text(f"ffconcat version 1.0\nfile {put_audio('b.wav').name}")
        done = command("run", url, "list.m3u8", "list.wav", "-m", "mcadams")
        assert "Anonymized 0 of 3" in done.err
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_name_like_a_protocol_is_only_a_name(command, put_audio, tmp_path):
    put_audio("pipe:0.wav")
    assert command("run", "pipe:0.wav", "-o", "pipe:1.wav", "-m", "mcadams").status == 0
    assert soundfile.info(tmp_path / "pipe:1.wav").duration == 1


# Data is not code.


@pytest.mark.parametrize("entry", ["touch ran |", "cat a.wav; touch ran |", "cat $(touch ran) |"])
def test_a_command_in_wav_scp_is_not_run(command, kaldi_dir, tmp_path, entry):
    (kaldi_dir / "wav.scp").write_text(f"a1 {entry}\n")
    assert "commands are never run" in command("run", kaldi_dir, "-m", "mcadams").err
    assert not list(tmp_path.rglob("ran"))
