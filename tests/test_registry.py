import subprocess
import sys

import pytest

from anonkit import AnonkitError
from anonkit.registry import plugins

OFFER = """
import anonkit

class Backwards(anonkit.Anonymizer):
    name = "{name}"

@anonkit.hookimpl
def {hook}():
    return [Backwards]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(source):
        (tmp_path / "outsider.py").write_text(source)
        info = tmp_path / "outsider-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Name: outsider\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[anonkit]\nextra = outsider\n")
        monkeypatch.syspath_prepend(tmp_path)
        return plugins.__wrapped__()

    yield install
    sys.modules.pop("outsider", None)


def test_an_outsiders_method_is_found(install):
    registry = install(OFFER.format(name="backwards", hook="anonkit_anonymizers"))
    assert registry.find("method", "backwards").__name__ == "Backwards"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_library", "no_such_library"),
        ("raise SystemExit('no licence')", "no licence"),
        (OFFER.format(name="backwards", hook="anonkit_anonymisers"), "unknown hook"),
        (OFFER.format(name="mcadams", hook="anonkit_anonymizers"), "already has a method"),
    ],
)
def test_a_broken_plugin_is_named_and_takes_nothing_down(install, source, cause):
    registry = install(source)
    assert registry.find("method", "mcadams").__name__ == "McAdams"
    with pytest.raises(AnonkitError, match=f"'extra' failed to load: .*{cause}"):
        registry.find("method", "extra")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"torch", "numpy", "av", "pluggy"}), (["run", "--help"], {"torch"})],
)
def test_help_imports_nothing_slow(arguments, unwanted):
    code = f"from anonkit.cli.main import *; invoke({arguments}); print(*sys.modules)"
    last_line = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1]
    assert "typer" in last_line.split()
    assert not unwanted & set(last_line.split())
