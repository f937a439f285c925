import os
from pathlib import Path

import pytest

import anonkit
from anonkit import Turn, write_turns
from anonkit.registry import plugins

KEY = "a key that is long enough"
NAMES = ["ann/1.wav", "ann/2.wav", "bob/1.wav"]


@pytest.fixture(autouse=True)
def archive(put_audio, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in NAMES:
        put_audio(f"in/{name}")


@pytest.fixture
def run(tones, monkeypatch):
    """Run as the command does, by the method's name, and return what was done."""
    monkeypatch.setitem(plugins().classes["method"], "toy", type(tones().method))
    return lambda **settings: done(anonkit.run("in", "out", "toy", **settings))


def done(result):
    """Return the outputs that this run made itself."""
    return [p.relative_to("out").as_posix() for p in result.written if p not in result.skipped]


@pytest.mark.parametrize("key", [KEY, None])
def test_only_what_changed_is_done_again(run, put_audio, monkeypatch, key):
    if key:
        monkeypatch.setenv("ANONKIT_KEY", key)
    assert run() == NAMES
    os.utime("in/ann/1.wav")
    assert run() == []
    before = Path("in/ann/1.wav").stat()
    os.utime(put_audio("in/ann/1.wav"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run() == NAMES[:1]
    Path("out/ann/2.wav").unlink()
    Path("out/bob/1.wav").write_bytes(b"")
    assert run() == NAMES[1:]
    assert run(force=True) == NAMES


@pytest.mark.parametrize(
    "change",
    [
        {"key": KEY + "!"},
        {"key": None},
        {"voices": "one"},
        {"alpha_max": 0.8},
        {"mute": "0-0.1"},
        {"channels": "split"},
        {"channel": 1},
        {"turns": [Turn(0, 1, "ann")]},
        {"method": "pitch-shift"},
    ],
)
def test_each_option_counts(change):
    settings = {"method": "mcadams", "key": KEY}
    assert done(anonkit.run("in/ann/1.wav", "out", **settings))
    assert not done(anonkit.run("in/ann/1.wav", "out", workers=3, **settings))
    assert done(anonkit.run("in/ann/1.wav", "out", **settings | change))


def test_new_code_counts(make_method):
    for function in (lambda x, rng: x[::-1], lambda x, rng: -x[::-1]):
        assert done(anonkit.run("in", "out", anonkit.Pipeline(make_method(function))))


def test_new_weights_count(make_method):
    for version in "12":
        assert done(anonkit.run("in", "out", anonkit.Pipeline(make_method(version=version))))


@pytest.mark.filterwarnings("error")
def test_with_a_key_a_speaker_is_resumed(tones, voice_at):
    anonkit.run("in", "out", tones(key=KEY, voices="speaker"))
    Path("out/ann/2.wav").unlink()
    assert done(anonkit.run("in", "out", tones(key=KEY, voices="speaker"))) == ["ann/2.wav"]
    assert len({voice_at(anonkit.read_audio(f"out/{n}", 16000), 0.3) for n in NAMES[:2]}) == 1


@pytest.mark.parametrize(("voices", "again"), [("speaker", NAMES[:2]), ("one", NAMES)])
def test_without_a_key_a_voice_is_done_whole(run, voice_at, voices, again):
    run(voices=voices)
    Path("out/ann/2.wav").unlink()
    with pytest.warns(UserWarning, match="again, so that each speaker keeps one voice"):
        assert run(voices=voices) == again
    assert len({voice_at(anonkit.read_audio(f"out/{n}", 16000), 0.3) for n in again}) == 1
    assert not run(voices=voices)


def test_without_a_key_speakers_who_met_are_done_together(run):
    for name, (first, second) in zip(
        NAMES, [("ann", "bob"), ("bob", "cy"), ("cy", "di")], strict=True
    ):
        turns = [Turn(0, 0.5, first), Turn(0.5, 1, second)]
        write_turns(Path("turns", name).with_suffix(".txt"), turns, name)
    run(turns="turns")
    Path("out/ann/1.wav").unlink()
    with pytest.warns(UserWarning, match="doing 2 finished files again"):
        assert run(turns="turns") == NAMES


def test_a_pipeline_without_a_key_skips_only_its_own_voices(tones):
    anonkit.run("in", "out", tones(voices="speaker"))
    pipeline = tones(voices="speaker")
    with pytest.warns(UserWarning, match="doing 3 finished files again"):
        assert done(anonkit.run("in", "out", pipeline)) == NAMES
    assert not done(anonkit.run("in", "out", pipeline))


def test_a_voice_that_cannot_be_redone_is_pointed_out(run):
    run(voices="speaker")
    Path("in/ann/1.wav").unlink()
    Path("in/ann/2.wav").rename("in/ann/3.wav")
    with pytest.warns(UserWarning, match="same speakers have other voices"):
        run(voices="speaker")


def test_one_input_does_not_replace_the_output_of_another(command):
    def run(*arguments):
        return command("run", "-m", "mcadams", *arguments)

    run("in/ann/1.wav", "-o", "out")
    kept = Path("out/1.wav").read_bytes()
    refused = run("in/bob/1.wav", "-o", "out")
    assert refused.status == 1
    assert "out/1.wav was made from" in refused.err
    assert "Skipped 1" in run("in/ann/1.wav", "-o", "out").err
    assert Path("out/1.wav").read_bytes() == kept
    assert run("in/bob/1.wav", "-o", "out", "--force").status == 0
    assert run("in/ann/2.wav", "-o", "out/1.wav").status == 0


def test_a_kaldi_directory_lists_the_skipped_too(tones, kaldi_dir):
    anonkit.run(kaldi_dir, "out", tones())
    Path("out/wav/a2.wav").unlink()
    assert done(anonkit.run(kaldi_dir, "out", tones())) == ["wav/a2.wav"]
    assert len(anonkit.read_corpus("out").utterances) == 3


def test_the_record_is_private_and_apart_from_the_release(tones):
    pipeline = tones(key=KEY, voices="speaker")
    anonkit.run("in", "out", pipeline)
    assert {p for p in Path("out").rglob("*") if p.is_file()} == {Path("out", n) for n in NAMES}
    (record,) = Path(os.environ["ANONKIT_STATE"]).iterdir()
    assert os.name != "posix" or record.stat().st_mode & 0o077 == 0
    seed = pipeline.voices.seed("toy", "", "ann")
    assert not any(text.encode() in record.read_bytes() for text in (KEY, str(seed), f"{seed:x}"))


@pytest.mark.parametrize("state", ["in/ann/1.wav", "damaged"])
def test_an_unusable_record_stops_nothing(tones, monkeypatch, state):
    Path("damaged").mkdir()
    Path("damaged/finished-v1.sqlite").write_text("not a database" * 100)
    monkeypatch.setenv("ANONKIT_STATE", state)
    with pytest.warns(UserWarning, match="cannot skip finished files") as caught:
        assert done(anonkit.run("in", "out", tones())) == NAMES
    assert len(caught) == 1
