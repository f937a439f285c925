import subprocess
import sys

import pytest

from anonkit import AnonkitError, Options, SpeakerEmbedder, load_model
from anonkit.errors import ModelUnavailable
from anonkit.registry import plugins

OFFER = """
import anonkit

class Backwards(anonkit.Anonymizer):
    name = "{name}"

@anonkit.hookimpl
def {hook}():
    return [Backwards]
"""
VERSIONED = """
from anonkit.interfaces import require_interface
require_interface({})
from anonkit import NameOfAnotherVersion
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
        (OFFER.format(name="a", hook="anonkit_anonymizers").replace("name", "x"), "has no name"),
        ("def anonkit_anonymizers(): return []", "marked with @anonkit.hookimpl"),
        (VERSIONED.format(2), "interface 2, but this anonkit has interface 1; upgrade anonkit"),
        (VERSIONED.format(0), "upgrade the plugin"),
    ],
)
@pytest.mark.filterwarnings("ignore:outsider also has")
def test_a_broken_plugin_is_named_and_takes_nothing_down(install, source, cause):
    registry = install(source)
    assert registry.find("method", "mcadams").__name__ == "McAdams"
    with pytest.raises(AnonkitError, match=f"'extra' failed to load: .*{cause}"):
        registry.find("method", "extra")


def test_a_name_clash_names_both_packages_and_the_winner(install):
    registry = install(OFFER.format(name="mcadams", hook="anonkit_anonymizers"))
    assert registry.failures["extra"].startswith("anonkit already has a method named 'mcadams'")
    with pytest.warns(UserWarning, match="outsider also has .* using that of anonkit"):
        registry.find("method", "mcadams")


def test_asking_for_the_method_of_a_broken_plugin_gives_the_cause(install):
    with pytest.raises(AnonkitError, match=r"unknown method 'new'.*'extra' failed.*interface 2"):
        install(VERSIONED.format(2)).find("method", "new")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"torch", "numpy", "av", "pluggy"}), (["run", "--help"], {"torch"})],
)
def test_help_imports_nothing_slow(arguments, unwanted):
    code = f"from anonkit.cli.main import *; invoke({arguments}); print(*sys.modules)"
    last_line = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1]
    assert "typer" in last_line.split()
    assert not unwanted & set(last_line.split())


def test_listing_plugins_imports_no_model_library():
    code = "import sys, anonkit.registry as r; assert not r.plugins().failures; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "anonkit_models" in loaded
    assert not loaded & {"torch", "scipy", "onnxruntime", "faster_whisper", "huggingface_hub"}


class SourceOptions(Options):
    source: str = "default"


class Toy(SpeakerEmbedder):
    name, options_class, suffixes = "toy", SourceOptions, (".toy",)

    def embed(self, samples):
        return samples[:2]


@pytest.fixture
def embedders(monkeypatch):
    monkeypatch.setitem(plugins().classes, "embedder", classes := {"toy": Toy})
    return classes


@pytest.mark.parametrize(
    ("name", "source"),
    [("toy", "default"), ("toy:a/b:c", "a/b:c"), (r"C:\my\MODEL.TOY", r"C:\my\MODEL.TOY")],
)
def test_a_model_is_chosen_by_name_source_or_suffix(embedders, name, source):
    model = load_model("embedder", name, "cuda")
    assert (type(model), model.options.source, model.device) == (Toy, source, "cuda")


def test_a_wrong_kind_name_or_option_is_named(embedders):
    with pytest.raises(AnonkitError, match="unknown kind of model 'method'"):
        load_model("method", "mcadams")
    with pytest.raises(AnonkitError, match="unknown embedder 'other:x'; installed: toy"):
        load_model("embedder", "other:x")
    with pytest.raises(AnonkitError, match="size is not one of its options"):
        load_model("embedder", "toy", size=3)


@pytest.mark.parametrize("error", [ModelUnavailable, AnonkitError])
def test_only_a_default_that_cannot_be_downloaded_is_replaced(embedders, error):
    def fail(*arguments):
        raise error("the cause")

    embedders |= {"campplus": type("Absent", (Toy,), {"__init__": fail}), "builtin": Toy}
    with pytest.raises(error):
        load_model("embedder", "campplus")
    if error is ModelUnavailable:
        assert "campplus, did not run: the cause" in load_model("embedder").warnings[0]
    else:
        with pytest.raises(error):
            load_model("embedder")
