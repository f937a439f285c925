import json
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest


@pytest.mark.slow
def test_new_plugins_work_once_installed_in_a_new_environment(command, tmp_path):
    assert command("new-plugin", "my-whisper").out == "anonkit-my-whisper\n"
    assert command("new-plugin", "pauses", "--kind", "evaluator", "-o", "my folder").status == 0
    venv.create(home := tmp_path / "venv")
    # It sees anonkit, pip and pytest through the packages of this environment.
    places = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    ours = sysconfig.get_path("purelib")
    Path(places["purelib"], "parent.pth").write_text(f"import site; site.addsitedir({ours!r})")

    def python(*arguments):
        program = Path(places["scripts"], "python")
        done = subprocess.run([program, "-m", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    folders = "./anonkit-my-whisper", "./my folder"
    python("pip", "install", "--no-deps", *folders)
    assert re.search(
        r"Methods:.* my-whisper .*Evaluators:.* pauses ", python("anonkit", "list"), re.S
    )
    python("anonkit", "run", "-m", "my-whisper", "--widest-shift", "1.5", "-o", "out.wav")
    assert (tmp_path / "out.wav").exists()
    Path("small.yaml").write_text(
        "systems: [my-whisper]\nevaluators: {pauses: {depth: 20}}\nlimits: {trials_per_speaker: 1}"
    )
    assert "Pauses %" in python("anonkit", "bench", "--config", "small.yaml", "--cache", "cache")
    rows = json.loads(Path("bench-results/results.json").read_text())["comparisons"][0]["rows"]
    assert [row["system"]["name"] for row in rows] == ["original", "my-whisper"]
    assert " passed" in python("pytest", *folders)
    assert "my-whisper" not in subprocess.check_output(
        [sys.executable, "-m", "anonkit", "list"], text=True
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["My Method"], "lower-case letters"),
        (["../up"], "lower-case letters"),
        (["mcadams"], "is taken"),
        (["neural"], "is taken"),
        (["seed", "--kind", "evaluator"], "is taken"),
        (["fine", "-o", "."], "not an empty folder"),
    ],
)
def test_a_bad_name_or_folder_changes_nothing(command, tmp_path, arguments, cause):
    (tmp_path / "pyproject.toml").write_text("mine")
    assert cause in command("new-plugin", *arguments).err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
