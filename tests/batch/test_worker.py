import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import anonkit
from anonkit import AnonkitError, Pipeline
from anonkit.utils.files import atomic_path

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder for temporary files."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", None)
    return folder


@pytest.mark.slow
def test_a_file_that_crashes_the_process_stops_no_other(
    fragile, put_audio, speech, tmp_path, scratch
):
    for name in "acd":
        put_audio(f"in/{name}.wav")
    fatal = put_audio("in/b.wav", speech[:20000])
    settings = {"log": fragile.log, "fatal_length": 20000, "delay": 0.05, "workers": 2}
    result = anonkit.run(tmp_path / "in", tmp_path / "out", "fragile", **settings)
    assert list(result.failures) == [fatal]
    assert "crashed the process" in result.failures[fatal]
    assert sorted(p.name for p in (tmp_path / "out").iterdir()) == ["a.wav", "c.wav", "d.wav"]
    assert not any(scratch.iterdir())


def test_a_method_that_cannot_load_in_the_child_is_named(fragile, put_audio, tmp_path):
    with pytest.raises(AnonkitError, match=r"fragile could not be loaded: .*No such file"):
        anonkit.run(
            [put_audio("a.wav"), put_audio("b.wav")], tmp_path / "out", "fragile", log="gone"
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "stop", "status"),
    [
        ("in/b.wav", "SIGTERM", 130),
        ("in", "SIGINT", 130),
        pytest.param(
            "in", "SIGKILL", -9, marks=pytest.mark.skipif(sys.platform != "linux", reason="Linux")
        ),
    ],
)
def test_a_stopped_run_leaves_only_whole_files(
    fragile, put_audio, speech, tmp_path, scratch, source, stop, status
):
    put_audio("in/a.wav")
    put_audio("in/b.wav", np.tile(speech, 100))
    flags = ["-o", "out", "-m", "fragile", "--log", fragile.log, "--delay", "0.1", "-j", "1"]
    with subprocess.Popen(
        [sys.executable, "-m", "anonkit", "run", source, *flags],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and len(fragile.ids("clips")) < 6:
            time.sleep(0.01)
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if stop == "SIGINT" else os.kill)(process.pid, getattr(signal, stop))
        assert not process.communicate()[1].replace(b"chatter", b"").strip()
    assert process.returncode == status
    assert len(fragile.ids("clips")) < 20
    assert [p.name for p in (tmp_path / "out").iterdir()] == (["a.wav"] if source == "in" else [])
    assert not any(scratch.iterdir())
    put_audio("in/b.wav")
    assert anonkit.run(tmp_path / source, tmp_path / "out", "mcadams").written


def test_a_rerun_clears_up_where_files_cannot_be_nameless(make_method, put_audio, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    out = put_audio("a.wav").with_name("out")
    abandoned = [atomic_path(out / name) for name in ("a.wav", "of another run.wav")]
    _, foreign = partials = [context.__enter__() for context in abandoned]
    for partial in partials:
        partial.touch()
    anonkit.run(out.with_name("a.wav"), out, Pipeline(make_method()))
    assert set(out.iterdir()) == {out / "a.wav", foreign}
