from importlib.metadata import version

import numpy as np
import pytest
import soundfile

from anonkit.registry import plugins


def test_with_no_input_the_sample_is_anonymized_under_a_new_name(command, sample_path):
    done = command("run", "--method", "mcadams")
    assert (done.status, done.out) == (0, "sample-anonymized.wav\n")
    assert "bundled sample" in done.err
    assert soundfile.info("sample-anonymized.wav").frames == soundfile.info(sample_path).frames


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gone.wav", "gone.wav: no such file"),
        ("empty.wav", "empty.wav: the file is empty"),
        ("a.wav -m nothing", "unknown method 'nothing'"),
        ("a.wav --alpha-max 1", "--alpha-max 1: should be less than or equal to 0.95"),
        ("a.wav --alpha-max nan", "--alpha-max nan"),
        ("a.wav --alpha-max 0.4", "is above"),
        ("a.wav --semitones-min 4", "--semitones-min is not one of its options"),
        ("a.wav --loud", "No such option: --loud"),
        ("a.wav --voices many", "--voices"),
        ("a.wav --voices speaker", "needs to know who speaks"),
        ("a.wav --key-file gone", "gone: No such file"),
        ("a.wav --key-file empty.wav", "the key file is empty"),
        (". -o -", "take a single file"),
        ("- a.wav -o out", "take a single file"),
        ("-o a.wav", "no record of writing it"),
        ("a.wav --channel 2", "channel"),
        ("a.wav --track 2", "track"),
        ("a.wav --channel 1 --channels split", "give only one"),
        ("a.wav -o empty.wav/out.wav", "cannot be written"),
    ],
)
def test_bad_input_gets_one_line(command, put_audio, tmp_path, arguments, cause):
    put_audio("a.wav")
    (tmp_path / "empty.wav").touch()
    done = command("run", "-m", "mcadams", *arguments.split())
    assert done.status != 0
    assert not done.out
    (line,) = (line for line in done.err.splitlines() if "bundled sample" not in line)
    assert cause in line
    assert len(list(tmp_path.iterdir())) == 2


def test_a_batch_does_the_good_files_and_lists_the_bad(command, put_audio, tmp_path):
    put_audio("in/b.wav")
    (tmp_path / "in/a.wav").touch()
    done = command("run", "in", "-o", "out", "-m", "mcadams")
    assert done.status == 1
    assert done.err == "error: in/a.wav: the file is empty\nAnonymized 1 of 2 files.\n"
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["b.wav"]


def test_a_model_out_of_reach_gets_one_line(command, offer, make_method):
    def fetch(self, options):
        raise ConnectionError("no route to the hub")

    offer("method", type("Offline", (type(make_method()),), {"__init__": fetch}))
    done = command("run", "-m", "toy")
    assert done.status == 1
    assert done.err.endswith("toy could not be loaded: ConnectionError: no route to the hub\n")


def test_a_terminal_gets_a_progress_bar(command, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert "100%" in command("run", "-m", "mcadams").err


def test_list_shows_methods_and_failed_plugins(command, monkeypatch):
    monkeypatch.setitem(plugins().failures, "extra", "No module named 'jax'")
    listing = " ".join(command("list").out.split())
    assert "mcadams Weak baseline" in listing
    assert "pitch-shift Weak baseline" in listing
    assert "extra No module named 'jax'" in listing


def test_version(command):
    assert command("--version").out == f"anonkit {version('anonkit')}\n"


def test_a_batch_reports_damage_muting_and_ignored_files(command, put_audio, tmp_path):
    put_audio("in/a.wav")
    cut = put_audio("in/b.wav")
    cut.write_bytes(cut.read_bytes()[:20000])
    (tmp_path / "in/notes.txt").write_text("not audio")
    spans = ["--mute", "0.1-0.3", "--mute", "0.2-0.35"]
    for _ in range(2):
        done = command("run", "in", "-o", "out", "-m", "mcadams", *spans)
        assert done.status == 0
        damage, ignored, _, muted, *_ = done.err.splitlines()
        assert damage.startswith("in/b.wav: ")
        assert ignored.startswith("in/notes.txt: ignored")
        assert muted == "Muted 2 spans, 0.50 s, in 2 of 2 files."


def test_one_channel_can_be_chosen(command, put_audio, speech):
    put_audio("a.wav", np.stack([speech[:16000], np.zeros(16000)], axis=1))
    for channel in (1, 2):
        command("run", "a.wav", "-o", "out.wav", "-m", "mcadams", "--channel", channel)
        assert soundfile.read("out.wav")[0].any() == (channel == 1)
