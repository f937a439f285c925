import base64
import io
import json
import re
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from anonkit.annotations.turns import parse_span
from anonkit.audio.encode import write_audio
from anonkit.check.check import Checker
from anonkit.check.comparison import lost_words
from anonkit.check.findings import clock
from anonkit.check.pairs import Pair, find_pairs
from anonkit_evaluators.hub import Unavailable
from anonkit_evaluators.speakers import filterbank

RATE = 16000


@pytest.fixture
def check(command, ear):
    """Run `check` with the stand-in listener, and return its status and findings by name."""

    def run(*arguments):
        result = command("check", *arguments, "--json")
        return result.status, {each["name"]: each for each in json.loads(result.out)["findings"]}

    return run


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


def test_one_channel_cannot_hide_a_leak(check, put_audio, say, talk, changed):
    other = np.resize(say("am_puck", 0, 1, 2, 3), len(talk))
    put_audio("call.wav", np.c_[other, talk])
    put_audio("split.wav", np.c_[other[::-1], spliced(talk, changed)])
    put_audio("mono.wav", spliced(talk, changed))
    put_audio("clean.wav", np.c_[other[::-1], changed])
    leaks = passages(check("call.wav", "split.wav")[1]["split.wav"], "copy")
    assert {leak["channel"] for leak in leaks} == {2}
    assert passages(check("call.wav", "mono.wav")[1]["mono.wav"], "copy")
    assert not passages(check("call.wav", "clean.wav")[1]["clean.wav"], "copy")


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


def test_a_second_audio_track_does_not_pass(check, put_audio, tmp_path, talk, changed):
    put_audio("a.wav", talk)
    with av.open(tmp_path / "b.mkv", "w") as container:
        streams = [container.add_stream("pcm_f32le", RATE, layout="mono") for _ in range(2)]
        for stream, samples in zip(streams, (changed, talk), strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.rate, frame.pts = RATE, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
    status, findings = check("a.wav", "b.mkv")
    assert status == 1
    assert "2 audio tracks" in findings["b.mkv"]["problem"]


def test_muted_speech_passes_and_is_quoted_nowhere(check, put_audio, tmp_path, talk, changed):
    output = changed.copy()
    output[3 * RATE : 4 * RATE] = 0
    output[6 * RATE : 8 * RATE] = 0.01 * np.random.default_rng(0).normal(size=2 * RATE)
    put_audio("a.wav", talk)
    put_audio("b.wav", output)
    status, findings = check("a.wav", "b.wav", "--players", "--transcript")
    assert status == 0
    (muted,) = passages(findings["b.wav"], "silenced")
    assert (muted["start"], muted["end"]) == pytest.approx((3, 4), abs=0.2)
    (words,) = passages(findings["b.wav"], "words")
    assert "WORD3" not in words["lost"]
    page = (tmp_path / "check.html").read_text()
    assert " ".join(words["lost"]) in page
    assert "This page holds original voices and words" in page
    excerpt = re.search(r'words were lost.*?base64,([^"]+)', page, re.DOTALL)[1]
    original = soundfile.read(io.BytesIO(base64.b64decode(excerpt)))[0]
    start = round(words["start"] * RATE)
    assert original[: 2 * RATE].any()
    assert not original[3 * RATE - start + 320 : 4 * RATE - start - 320].any()


def test_the_page_stands_alone_and_keeps_text_as_text(command, ear, put_audio, tmp_path, talk):
    put_audio("in/<img src=x>&.wav", talk)
    put_audio("out/<img src=x>&.wav", talk[::-1])
    assert "WORD" in command("check", "in", "out", "-o", "pages/a.html").out
    page = (tmp_path / "pages/a.html").read_text()
    assert "&lt;img src=x&gt;&amp;.wav" in page
    for unwanted in ("<img", "<script", "<audio", "WORD", "http:", "https:"):
        assert unwanted not in page
    for unhidden in ("Words.", "Names", "Accent", "Rhythm."):
        assert f"<strong>{unhidden}" in page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["in", "nowhere"], "nowhere: no such file or folder"),
        (["in", "out/a.wav"], "must be one too"),
        (["in", "out", "-o", "in/a.wav"], "ends in .html"),
        (["in", "out", "-o", "out/a.html", "--players"], "may not lie in out"),
        (["in", "out", "--recognizer", "siri"], "--recognizer siri"),
    ],
)
def test_bad_arguments_are_named(command, ear, put_audio, arguments, cause):
    put_audio("in/a.wav")
    put_audio("out/a.wav")
    result = command("check", *arguments)
    assert result.status == 1
    assert cause in result.err


def test_files_pair_up_as_run_names_them(command, put_audio, kaldi_dir):
    for name in ("a.wav", "a.flac", "x/a.wav", "b.v2.WAV"):
        put_audio(f"in/{name}")
    for source, count in (("in", 4), ("data", 3)):
        command("run", source, "-o", f"{source}-out", "-m", "mcadams")
        pairs = find_pairs(Path(source), Path(f"{source}-out"))
        assert len({pair.output for pair in pairs if pair.original} - {None}) == len(pairs) == count
        assert all(pair.output.name.startswith(pair.original.stem) for pair in pairs)
    put_audio("data-out/wav/forgotten.wav")
    assert find_pairs(Path("data"), Path("data-out"))[-1].original is None
    (single,) = find_pairs(Path("in/b.v2.WAV"), Path("in-out"))
    assert single.output == Path("in-out/b.v2.wav")


def test_memory_hardly_grows_with_length(ear, tmp_path, talk, monkeypatch):
    monkeypatch.setattr("anonkit.audio.recording._MOST_KEPT", 0)
    peaks = []
    with Checker(ear, 1) as checker:
        for repeats in (8, 16):
            write_audio(tmp_path / "a.wav", [talk] * repeats, RATE)
            write_audio(tmp_path / "b.wav", [talk[::-1]] * repeats, RATE)
            tracemalloc.start()
            report = checker.check([Pair("b", tmp_path / "a.wav", tmp_path / "b.wav")])
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
            assert report.findings[0].stretches[-1].end > 0.95 * repeats * len(talk) / RATE
    assert peaks[1] - peaks[0] < 8 * talk.nbytes / 3


def test_the_real_models_pass_diffanon_and_name_lost_words(
    command, put_audio, monkeypatch, say, talk, changed
):
    def unavailable(source):
        raise Unavailable("the hub is away")

    monkeypatch.setattr(filterbank, "find_file", unavailable)
    first = len(say("af_heart", 0))
    put_audio("a.wav", talk)
    put_audio("b.wav", np.r_[changed[:first][::-1], changed[first:]])
    result = command("check", "a.wav", "b.wav")
    assert result.status == 0
    lost = result.out.partition("words were lost")[2].partition("\n")[0].split()
    assert "RIVER" in lost
    assert len(lost) < 16
    for text in (result.err, Path("check.html").read_text()):
        assert "CAM++, did not run: the hub is away" in text
        assert "Speaker model: built-in" in text
    assert command("check", "a.wav", "b.wav", "--speaker-model", "campplus").status == 1


def test_the_speaker_model_alone_finds_a_kept_voice(
    listener, put_audio, monkeypatch, talk, changed
):
    monkeypatch.setattr("anonkit.check.copies.matches", lambda *_: ())
    turned = signal.lfilter([0.9, -1.8, 1], [1, -1.8, 0.9], talk)  # Changes only the phase.
    source = put_audio("a.wav", talk)
    pairs = [Pair(n, source, put_audio(n, x)) for n, x in (("b.wav", turned), ("c.wav", changed))]
    with Checker(listener) as checker:
        same_voice, other_voice = checker.check(pairs).findings
    assert (same_voice.verdict, same_voice.passages[0].kind) == ("leak", "voice")
    assert other_voice.verdict == "passed"
    assert other_voice.likeness < 0.5


@given(st.lists(st.sampled_from("ABC"), min_size=1), st.data())
def test_only_missing_words_are_lost(said, data):
    at = data.draw(st.integers(0, len(said)))
    longer = [*said[:at], "NAME", *said[at:]]
    assert lost_words(longer, said) == ("NAME",)
    assert lost_words(said, longer) == ()
    assert lost_words(said, []) == tuple(said)


@given(st.floats(0, 100 * 3600))
def test_times_are_written_as_mute_reads_them(seconds):
    span = parse_span(f"{clock(seconds)}-{clock(seconds + 1)}")
    assert span.start == pytest.approx(seconds, abs=0.051)
