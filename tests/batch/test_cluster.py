"""Runs on a real Ray with two workers, which listens on the loopback interface alone."""

import json
import os
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import anonkit
from anonkit import AnonkitError
from anonkit.batch import cluster
from anonkit.pipeline.pipeline import PipelineConfig
from anonkit.pipeline.voices import Voices
from anonkit.registry import plugins

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("ray"), reason="needs Ray")]

KEY = "a key that is long enough"


@pytest.fixture(scope="module", autouse=True)
def connection(installed):
    with cluster.connect("local", 2) as connection:
        yield connection


@pytest.fixture
def address(connection, monkeypatch):
    """Processes that join the cluster stay on the loopback interface too."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    (address,) = connection._driver.call(
        lambda ray, send, stop: send(ray.get_runtime_context().gcs_address)
    )
    return address


@pytest.fixture(autouse=True)
def archive(put_audio, speech, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(12):
        put_audio(
            f"in/{'abcd'[number // 3]}/{number}.wav", speech[number * 999 :][: 16000 + number]
        )


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def test_a_local_cluster_is_private(address):
    assert address.startswith("127.0.0.1:")
    psutil = pytest.importorskip("psutil")
    processes = [p for p in psutil.Process().children(recursive=True) if p.status() != "zombie"]
    assert not any("dashboard.py" in " ".join(process.cmdline()[:3]) for process in processes)
    sockets = [each for process in processes for each in process.net_connections()]
    hosts = {end.ip.removeprefix("::ffff:") for s in sockets for end in (s.laddr, s.raddr) if end}
    assert hosts == {"127.0.0.1"}


def test_the_calling_process_is_left_as_it_was_and_gets_the_notices(
    address, make_method, monkeypatch
):
    monkeypatch.setitem(plugins().classes["method"], "toy", type(make_method()))
    data = Path("in/a/0.wav").read_bytes()
    Path("in/a/0.wav").write_bytes(data[: len(data) // 2])
    before = dict(os.environ), signal.getsignal(signal.SIGTERM), sys.excepthook
    result = anonkit.run("in/a", "out", "toy", ray=address, mute="0.1-0.2")
    assert (dict(os.environ), signal.getsignal(signal.SIGTERM), sys.excepthook) == before
    assert result.muted_spans == 3
    assert [notice.partition(": ")[0] for notice in result.notices] == ["in/a/0.wav"]


def test_output_is_the_same_though_a_worker_is_killed_midway(fragile, address):
    settings = {"key": KEY, "voices": "speaker", "mute": "0.2-0.3", "log": "log"}
    hazard = {"fatal_length": 16006, "fatal_once": True, "delay": 0.2}
    assert not anonkit.run("in", "spread", "fragile", ray=address, **settings, **hazard).failures
    loads, workers = fragile.ids("loads"), set(fragile.ids("clips"))
    assert len(fragile.ids("deaths")) == 1
    assert len(workers) >= 2
    assert len(loads) == len(set(loads))
    assert str(os.getpid()) not in loads

    anonkit.run(
        "in",
        "alone",
        anonkit.Pipeline("fragile", key=KEY, voices="speaker", log="log"),
        mute="0.2-0.3",
    )
    assert len(contents("alone")) == 12
    assert contents("spread") == contents("alone")


def test_a_file_that_kills_every_worker_stops_no_other(fragile, address):
    result = anonkit.run("in/a", "out", "fragile", ray=address, log="log", fatal_length=16001)
    assert result.failures == {
        Path("in/a/1.wav"): "in/a/1.wav: crashed the 3 workers that tried it"
    }
    assert sorted(p.name for p in Path("out").iterdir()) == ["0.wav", "2.wav"]


def test_the_command_joins_by_address_and_names_bad_files(address):
    Path("in/a/0.wav").write_bytes(b"")
    arguments = ["-m", "anonkit", "run", "in/a", "-o", "out", "-m", "mcadams", "--ray", address]
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "out\n")
    assert done.stderr.endswith("error: in/a/0.wav: the file is empty\nAnonymized 2 of 3 files.\n")


def test_bench_gives_the_same_audio_and_figures(command, fragile, address, monkeypatch):
    monkeypatch.setenv("ANONKIT_KEY", KEY)
    Path("p.yaml").write_text("data: in\nevaluators: {pitch: }\n")
    figures, audio = [], []
    for name, flags in (("spread", ["--ray", address]), ("alone", [])):
        flags += ["--config", "p.yaml", "-s", "fragile log=log", "--cache", f"{name}/cache"]
        assert command("bench", *flags, "-o", name).status == 0
        assert (str(os.getpid()) in fragile.ids("clips")) == (name == "alone")
        rows = json.loads(Path(name, "results.json").read_text())["comparisons"][0]["rows"]
        figures.append([row["estimates"] for row in rows])
        audio.append(contents(next(Path(name, "cache").glob("*/audio"))))
    assert figures[0] == figures[1]
    assert audio[0] == audio[1] != {}


def test_a_worker_that_sees_another_folder_refuses(monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "_LISTING_TIMEOUT", -1)
    with pytest.raises(AnonkitError, match="is not shared with a worker"):
        cluster._run_task(
            PipelineConfig.of("mcadams", {}, Voices()), print, None, tmp_path / "marker"
        )


def test_a_programs_own_connection_is_used_and_kept(address):
    code = (
        f"import anonkit, ray; ray.init('{address}');"
        "assert len(anonkit.run('in/a', 'out', 'mcadams', ray='auto').written) == 3;"
        "assert ray.is_initialized()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
