import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import anonkit
from anonkit.testing import MethodTests
from anonkit_command import Command, CommandOptions
from anonkit_command.program import Program, Request

# Turns each clip into noise of the same loudness. SETUP and EACH are replaced by a test's lines.
SCRIPT = """
import array, os, random, sys, time, wave
source, target, seeds = sys.argv[1:4]
clips = dict(line.split() for line in open(seeds))
SETUP
for name, seed in clips.items():
    with wave.open(f"{source}/{name}") as file:
        rate, samples = file.getframerate(), array.array("h", file.readframes(-1))
    draw = random.Random(int(seed)).random
    output = array.array("h", (int(sample * (2 * draw() - 1)) for sample in samples))
    EACH
    with wave.open(f"{target}/{name}", "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(output.tobytes())
"""


def program(setup="", each="", *more):
    source = SCRIPT.replace("SETUP", setup).replace("EACH", each)
    return [sys.executable, "-IS", "-c", source, "{input}", "{output}", "{seeds}", *more]


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    """The temporary folder, in which no test may leave anything."""
    monkeypatch.setenv("TMPDIR", str(folder := tmp_path_factory.mktemp("scratch")))
    yield folder
    assert not list(folder.iterdir())


@pytest.mark.slow
class TestConformance(MethodTests):
    method = Command
    options = CommandOptions(program=program())


def test_files_go_in_batches_with_no_shell_and_no_key(command, put_audio, tmp_path, monkeypatch):
    monkeypatch.setenv("ANONKIT_KEY", "a key for repeatable tests")
    for number in range(8):
        put_audio(f"in/{number}.wav")
    record = "print(len(clips), 'ANONKIT_KEY' in os.environ, sys.argv[4], file=open('log', 'a'))"
    Path("my script.py").write_text(program(record)[3])
    line = f"'{sys.executable}' 'my script.py' {{input}} {{output}} {{seeds}} '$(touch hit);*'"
    assert command("run", "in", "-o", "out", "-m", "command", "--program", line, "-j8").status == 0
    sizes, rests = zip(*(row.split(" ", 1) for row in Path("log").open()), strict=True)  # noqa: SIM115
    assert sum(map(int, sizes)) == 8 > len(sizes)
    assert set(rests) == {"False $(touch hit);*\n"}
    assert not (tmp_path / "hit").exists()
    assert soundfile.info("out/7.wav").frames == 16000


@pytest.mark.slow
def test_bench_compares_it_with_the_rest(command):
    protocol = {
        "systems": [
            "mcadams",
            {"name": "hiss", "method": "command", "options": {"program": program()}},
        ],
        "evaluators": {"pitch": {}},
        "limits": {"trials_per_speaker": 1},
    }
    Path("p.yaml").write_text(json.dumps(protocol))
    result = command("bench", "--config", "p.yaml", "--cache", "cache", "-j", 12)
    assert result.status == 0
    assert "hiss" in result.out


@pytest.mark.parametrize(
    ("each", "cause"),
    [
        ("sys.exit(f'no licence for {seed}')", "status 1: no licence for SEED$"),
        ("continue", r"\{output\}/00000.wav: no such file"),
        ("output = output[:8000]", "returned 0.50 s for 1.00 s"),
        ("output = samples", "let the original audio through"),
    ],
)
def test_a_failing_program_is_explained(speech, each, cause):
    with pytest.raises(anonkit.AnonkitError, match=cause):
        anonkit.anonymize(speech[:16000], 16000, "command", program=program(each=each))


def test_another_rate_and_a_missing_frame_are_corrected(speech):
    each = "output, rate = output[:-320:2], 8000"
    output = anonkit.anonymize(speech[:16000], 16000, "command", program=program(each=each))
    assert len(output) == 16000
    assert output[:-320].any()


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("no-such-program {input} {output}", "no such program"),
        ("python {input}", "must include {output}"),
        ("python 'a {input} {output}", "No closing quotation"),
        (["python", {"input": None}], "need quotes"),
    ],
)
def test_a_bad_command_line_is_named(value, cause):
    with pytest.raises(anonkit.AnonkitError, match=cause):
        anonkit.Pipeline("command", program=value)


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        (r"C:\Python311\python.exe D:\vc\run.py", [r"C:\Python311\python.exe", r"D:\vc\run.py"]),
        (
            r'"C:\Program Files\vc.exe" --in="C:\a b\"',
            [r"C:\Program Files\vc.exe", "--in=C:\\a b\\"],
        ),
        (r"\\server\share\vc.exe", [r"\\server\share\vc.exe"]),
        (r".\vc.exe models\new #1", [r".\vc.exe", r"models\new", "#1"]),
        pytest.param(
            r"python my\ script.py",
            ["python", "my script.py"],
            marks=pytest.mark.skipif(os.name == "nt", reason="POSIX quoting"),
        ),
    ],
)
def test_windows_paths_keep_their_backslashes(line, arguments):
    parsed = CommandOptions(program=line + " {input} {output}").program
    assert parsed == (*arguments, "{input}", "{output}")


def test_the_version_follows_the_files_among_the_arguments(tmp_path):
    versions = set()
    for text in ("old", "new", "old"):
        (tmp_path / "weights").write_text(text)
        versions.add(
            Command(CommandOptions(program=program("", "", f"-w={tmp_path}/weights"))).version
        )
    assert len(versions) == 2


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_kill_leaves_no_copy_of_the_original(scratch, tmp_path):
    (tmp_path / "slow.py").write_text(program("open(sys.argv[4], 'w').close(); time.sleep(60)")[3])
    line = f"'{sys.executable}' slow.py {{input}} {{output}} {{seeds}} started"
    arguments = [sys.executable, "-m", "anonkit", "run", "-m", "command", "--program", line]
    with subprocess.Popen(arguments, cwd=tmp_path, start_new_session=True) as process:
        wait_for(lambda: (tmp_path / "started").exists())
        assert list(scratch.glob("*/input/*.wav"))
        assert next(scratch.iterdir()).stat().st_mode & 0o077 == 0
        os.killpg(process.pid, signal.SIGKILL)
    wait_for(lambda: not any(scratch.iterdir()))


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.slow
@settings(max_examples=5)
@given(st.lists(st.booleans(), min_size=1, max_size=5))
def test_a_clip_that_crashes_the_program_fails_alone(bad):
    batch = [Request(np.full(200 + n, 0.1), int(crashes)) for n, crashes in enumerate(bad)]
    outcomes = Program(program(each="assert seed == '0'"), 16000).run(batch)
    lengths = [None if isinstance(each, anonkit.AnonkitError) else len(each) for each in outcomes]
    assert lengths == [None if crashes else 200 + n for n, crashes in enumerate(bad)]


def test_an_interrupted_program_is_not_started_again(tmp_path):
    setup = "open(sys.argv[4], 'a').write('x'); sys.exit(130)"
    interrupted = Program(program(setup, "", str(tmp_path / "starts")), 16000)
    with pytest.raises(anonkit.AnonkitError, match="interrupted"):
        interrupted.run([Request(np.ones(200), 0)] * 4)
    assert (tmp_path / "starts").read_text() == "x"
