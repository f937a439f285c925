import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import SecretStr

import anonkit
from anonkit.pipeline.loading import method_fingerprint

METHOD = """
import anonkit, numpy
GAIN, TABLE, WEIGHTS = 1, {"step": -1}, numpy.ones(5000)
def reverse(samples):
    return samples[:: TABLE["step"]] * GAIN * WEIGHTS[2500]
class Method(anonkit.Anonymizer):
    name, depth = "toy", 2
    def anonymize(self, samples, rng):
        from helper import scale
        return scale(reverse(samples), self.depth) if rng in {"a", "b", "c"} else None
"""
EDITS = [
    ("GAIN, TABLE, WEIGHTS = 1", "GAIN, TABLE, WEIGHTS = 2"),
    ('"step": -1', '"step": 1'),
    ("ones(5000)", "ones(5000); WEIGHTS[2500] = 0"),
    ("* GAIN", "/ GAIN"),
    ('"toy", 2', '"toy", 3'),
    ("else None", "else samples"),
]


@pytest.fixture
def site(tmp_path, monkeypatch):
    (tmp_path / "helper.py").write_text("import deeper\n")
    (tmp_path / "deeper").mkdir()
    (tmp_path / "deeper/__init__.py").touch()
    (tmp_path / "deeper/part.py").write_text("SCALE = 1\n")
    (tmp_path / "unrelated.py").touch()
    (tmp_path / "single.py").write_text(METHOD)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    sys.modules.pop("single", None)


def imported():
    sys.modules.pop("single", None)
    return importlib.import_module("single").Method(anonkit.Options())


def in_notebook(cell):
    exec(cell, namespace := {"__name__": "__main__"})
    return namespace["Method"](anonkit.Options())


def test_each_edit_to_a_single_module_counts(site):
    fingerprints = {method_fingerprint(imported()) for _ in range(2)}
    for edit in EDITS:
        (site / "single.py").write_text(METHOD.replace(*edit))
        fingerprints.add(method_fingerprint(imported()))
    assert len(fingerprints) == len(EDITS) + 1


def test_each_edit_to_a_notebook_counts(site):
    cells = [METHOD, "\n" + METHOD, *(METHOD.replace(*edit) for edit in EDITS)]
    assert len({method_fingerprint(in_notebook(cell)) for cell in cells}) == len(EDITS) + 1


@pytest.mark.parametrize("load", [imported, lambda: in_notebook(METHOD)])
def test_imported_code_counts_and_other_code_does_not(site, load):
    before = method_fingerprint(load())
    (site / "unrelated.py").write_text("SCALE = 2\n")
    assert method_fingerprint(load()) == before
    (site / "deeper/part.py").write_text("SCALE = 2\n")
    assert method_fingerprint(load()) != before


def test_old_code_in_memory_does_not_pass_for_the_edited_file(site):
    old = imported()
    (site / "single.py").write_text(METHOD.replace("* GAIN", "/ GAIN"))
    assert method_fingerprint(old) != method_fingerprint(imported())


def test_secret_options_count(make_method):
    class Options(anonkit.Options):
        token: SecretStr

    method = type(make_method())
    assert len({method_fingerprint(method(Options(token=token))) for token in "aab"}) == 2


def test_a_file_that_an_option_names_counts(make_method, tmp_path):
    class Options(anonkit.Options):
        weights: Path

    (weights := tmp_path / "weights").write_text("first")
    before = method_fingerprint(method := type(make_method())(Options(weights=weights)))
    weights.write_text("retrained")
    assert method_fingerprint(method) != before


@pytest.mark.slow
def test_every_process_agrees(site):
    code = (
        "import anonkit, single; from anonkit.pipeline.loading import method_fingerprint;"
        "print(method_fingerprint(single.Method(anonkit.Options())))"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", code], cwd=site, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1
