import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import anonkit
from anonkit.bench.sanitize import public_text
from anonkit.evaluation import Judge, NotRun
from anonkit.registry import plugins

CONVERT = """
import array, os, sys, wave
for name in os.listdir(sys.argv[1]):
    with wave.open(f"{sys.argv[1]}/{name}") as old, wave.open(f"{sys.argv[2]}/{name}", "wb") as new:
        new.setparams(old.getparams())
        new.writeframes(array.array("h", old.readframes(-1))[::-1].tobytes())
"""


def everything_in(*folders):
    """The names and the contents of all files."""
    paths = [path for folder in folders for path in Path(folder).rglob("*")]
    return "".join(f"{p}\n{p.read_text('latin-1') if p.is_file() else ''}" for p in paths).lower()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/a b/m.onnx", "m.onnx"),
        ("/home/o'brien/model/", "model/"),
        ("speechbrain:~/x/ecapa", "speechbrain:ecapa"),
        ("../private/w.bin", "w.bin"),
        (r"C:\Users\Ann Lee\w.bin", "w.bin"),
        (r"\\server\share\w.bin", "w.bin"),
        ("load /srv/a/x.py -I/srv/b/y, then '/srv/c/z'", "load x.py -Iy, then 'z'"),
        ("https://ann:pw@host/m?sig=1 failed", "(hidden) failed"),
        ("openai/whisper-base", "openai/whisper-base"),
        ("f / m, and/or </b>", "f / m, and/or </b>"),
    ],
)
def test_paths_lose_their_folders_and_other_text_stays(text, expected):
    assert public_text(text) == expected


@given(
    st.sampled_from(["", "w=", "could not read ", "('"]),
    st.sampled_from(["/", "~/", "./", "C:\\", "D:/", "\\\\"]),
    st.lists(st.from_regex(r"ann([ '.(é-]{1,2}x)?", fullmatch=True), min_size=1, max_size=4),
)
def test_no_folder_of_a_path_survives(before, root, folders):
    separator = "\\" if "\\" in root else "/"
    assert public_text(before + root + separator.join([*folders, "w.bin"])) == f"{before}w.bin"


@pytest.mark.parametrize("where", ["options", "sweep", "flag"])
@pytest.mark.slow
def test_a_command_is_not_published_and_may_be_long(bench, tmp_path, where):
    (tmp_path / "classified").mkdir()
    (tmp_path / "classified/convert.py").write_text(CONVERT)
    line = f"{sys.executable} -IS classified/convert.py {{input}} {{output}} sesame{'x' * 400}"
    lines = [line, f"{line} again"]
    systems = {
        "options": [{"method": "command", "options": {"program": each}} for each in lines],
        "sweep": [{"method": "command", "sweep": {"program": [each.split() for each in lines]}}],
    }
    arguments = ["--set", f"systems={json.dumps(systems.get(where))}"]
    if where == "flag":
        arguments = ["-s", f"command program='{lines[0]}','{lines[1]}'"]
    outcome = bench(*arguments, "--export", "sets", "-j", 8)
    assert list(outcome.rows) == ["original", "command", "command (2)"]
    published = everything_in("out", "sets") + outcome.out
    for secret in ("sesame", "classified", "convert.py", sys.executable.lower()):
        assert secret not in published


@pytest.mark.slow
def test_no_methods_paths_or_secrets_are_published(bench, tmp_path):
    (tmp_path / "classified").mkdir()
    (tmp_path / "classified/a.bin").touch()
    outcome = bench(
        *("--data", tmp_path / "speech", "--export", "sets"),
        *("-s", f"toy note={tmp_path}/w.bin,classified/a.bin"),
        *("-s", "toy weights=classified/1/best.pt,classified/2/best.pt"),
        *("-s", "toy hf_token=sesame login=sesame"),
    )
    assert list(outcome.rows)[1:] == [
        *("toy note=w.bin", "toy note=a.bin"),
        *("toy weights=best.pt", "toy weights=best.pt (2)", "toy"),
    ]
    published = everything_in("out", "sets")
    for secret in ("sesame", "classified", tmp_path.name):
        assert secret not in published


def test_paths_in_an_evaluators_texts_are_not_published(bench, monkeypatch):
    class Talkative(anonkit.Evaluator):
        name = "talkative"
        headlines = plugins().find("evaluator", "crossings").headlines

        def __init__(self, options, device):
            super().__init__(options, device)
            self.judges = [Judge(name="/srv/classified/model", version="1")]
            self.warnings = ["/srv/classified/other could not be read"]

        def evaluate(self, study):
            raise NotRun(r"C:\classified\list.txt is missing")

    monkeypatch.setitem(plugins().classes["evaluator"], "talkative", Talkative)
    assert "list.txt is missing" in bench("--set", "talkative=on").out
    assert "classified" not in everything_in("out")


@pytest.mark.filterwarnings("error")
def test_long_names_keep_their_reports(bench, tmp_path):
    names = [f"{'long name ' * 60}{number}" for number in (1, 2)]
    systems = [{"method": "toy", "name": name} for name in names]
    assert list(bench("--set", f"systems={systems}", "--export", "sets").rows)[1:] == names
    assert len(list((tmp_path / "out/results_summary").iterdir())) == 2
    assert len(list((tmp_path / "sets").iterdir())) == 4
    assert names[1] in (tmp_path / "out/report.html").read_text()
