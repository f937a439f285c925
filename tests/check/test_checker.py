import tracemalloc

import numpy as np
import pytest
import soxr

import anonkit
from anonkit.audio.encode import write_audio

RATE = 16000


def passages(finding, kind):
    return [passage for passage in finding["passages"] if passage["kind"] == kind]


def spliced(original, output, gain=1.0):
    return np.r_[output[: 3 * RATE], gain * original[3 * RATE : 5 * RATE], output[5 * RATE :]]


@pytest.mark.parametrize(
    ("name", "rate"), [("b.wav", 8000), ("b.MP3", 44100), ("b.m4a", 16000), ("b.opus", 48000)]
)
def test_a_splice_is_caught_in_any_format(check, put_audio, tmp_path, talk, changed, name, rate):
    put_audio("a.flac", talk)
    write_audio(tmp_path / name, [soxr.resample(changed, RATE, rate)], rate)
    assert check("a.flac", name)[0] == 0
    write_audio(tmp_path / name, [soxr.resample(spliced(talk, changed, 0.2), RATE, rate)], rate)
    status, findings = check("a.flac", name)
    assert (status, findings[name]["verdict"]) == (3, "leak")
    assert all(2.3 < each["start"] < each["end"] < 5.7 for each in passages(findings[name], "copy"))


def test_one_channel_cannot_hide_a_leak(check, put_audio, scramble, talk, other_talk, changed):
    put_audio("call.wav", np.c_[other_talk, talk])
    put_audio("split.wav", np.c_[scramble(other_talk), spliced(talk, changed)])
    put_audio("mono.wav", spliced(talk, changed))
    leaks = passages(check("call.wav", "split.wav")[1]["split.wav"], "copy")
    assert {leak["channel"] for leak in leaks} == {2}
    assert passages(check("call.wav", "mono.wav")[1]["mono.wav"], "copy")
    assert passages(check("call.wav", "mono.wav", "--channel", 1)[1]["mono.wav"], "copy")


def test_a_copy_of_another_track_is_a_leak(check, put_audio, put_tracks, talk, other_talk, changed):
    put_tracks("a.mkv", talk, other_talk)
    put_audio("b.wav", spliced(other_talk, changed))
    assert passages(check("a.mkv", "b.wav", "--track", 1)[1]["b.wav"], "copy")


def test_what_cannot_be_examined_does_not_pass(check, put_audio, tmp_path, talk, changed):
    for name in ("good", "missing", "damaged", "short"):
        put_audio(f"in/{name}.flac", talk)
    put_audio("out/good.wav", changed)
    put_audio("out/short.wav", changed[: 5 * RATE])
    put_audio("out/stray.wav", talk)
    (tmp_path / "out/damaged.wav").write_text("not audio")
    status, findings = check("in", "out")
    assert status == 1
    assert findings.pop("good.wav")["verdict"] == "passed"
    causes = {
        "missing.flac": "no anonymized counterpart",
        "damaged.wav": "the output cannot be read",
        "short.wav": "lasts 0:05.0",
        "stray.wav": "no original",
    }
    assert findings.keys() == causes.keys()
    for name, cause in causes.items():
        assert findings[name]["verdict"] == "not checked"
        assert cause in findings[name]["problem"]
    page = (tmp_path / "check.html").read_text()
    assert "The check is incomplete" in page
    assert "No leak was found" not in page
    assert str(tmp_path) not in page


def test_inserted_audio_is_a_leak_although_the_length_changes(check, put_audio, talk, changed):
    put_audio("a.wav", talk)
    put_audio("b.wav", np.r_[changed[:RATE], talk[5 * RATE : 7 * RATE], changed[RATE:]])
    status, findings = check("a.wav", "b.wav")
    assert status == 3
    assert passages(findings["b.wav"], "copy")[0]["detail"].startswith("from 0:0")


def test_a_second_audio_track_does_not_pass(check, put_audio, put_tracks, talk, changed):
    put_audio("a.wav", talk)
    put_tracks("b.mkv", changed, talk)
    status, findings = check("a.wav", "b.mkv")
    assert status == 1
    assert "2 audio tracks" in findings["b.mkv"]["problem"]


def test_a_truncated_output_does_not_pass(check, put_audio, talk, changed):
    put_audio("a.wav", talk)
    path = put_audio("b.wav", changed)
    path.write_bytes(path.read_bytes()[:-8000])
    assert "the output is damaged" in check("a.wav", "b.wav")[1]["b.wav"]["problem"]


@pytest.mark.slow
def test_memory_hardly_grows_with_length(fake_models, tmp_path, talk, changed, monkeypatch):
    monkeypatch.setattr("anonkit.audio.recording._MAX_CACHED_SAMPLES", 0)
    peaks = []
    for repeats in (8, 16):
        write_audio(tmp_path / "a.wav", [talk] * repeats, RATE)
        write_audio(tmp_path / "b.wav", [changed] * repeats, RATE)
        tracemalloc.start()
        report = anonkit.check_release(tmp_path / "a.wav", tmp_path / "b.wav", workers=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert report.findings[0].stretches[-1].end > 0.95 * repeats * len(talk) / RATE
    assert peaks[1] - peaks[0] < 8 * talk.nbytes / 3
