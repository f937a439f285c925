from importlib.metadata import distribution

import pytest

from anonkit import AnonkitError
from anonkit.bench.protocol import BUILT_IN, load_protocol, override, without_folders
from anonkit.registry import plugins
from anonkit.utils.options import validate


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_protocols_are_valid_and_compare_every_built_in_method(name):
    protocol, registry = load_protocol(name), plugins()
    ours = {entry.module for entry in distribution("anonkit").entry_points}
    methods = {
        n for n, c in registry.classes["method"].items() if c.__module__.split(".")[0] in ours
    }
    methods.remove("command")  # It runs a program of the user's.
    assert {system.method for system in protocol.systems} == methods
    for system in protocol.systems:
        for label, options in system.variants():
            validate(registry.find("method", system.method).options_class, options, label)
    for evaluator, options in protocol.evaluators.items():
        validate(registry.find("evaluator", evaluator).options_class, options, evaluator)


def test_a_file_sweeps_options_and_takes_the_rest_from_its_base(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(
        "base: quick\ndata: speech\nsystems:\n"
        "- {method: m, options: {c: 3}, sweep: {a: [0, 0.5], b: [x]}}\n- folder: theirs\n"
    )
    protocol = load_protocol(str(path))
    names = [name for system in protocol.systems for name, _ in system.variants()]
    assert names == ["m c=3 a=0 b=x", "m c=3 a=0.5 b=x", "theirs"]
    assert (protocol.data, protocol.systems[1].folder) == (tmp_path / "speech", tmp_path / "theirs")
    assert protocol.limits == load_protocol("quick").limits


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("system: [mcadams]", "system is not one of its options"),
        ("systems: [{name: x}]", "either a method or a folder"),
        ("base: slow", "base must be one of quick, standard, vpc2024"),
        ("format: 2", "format 2"),
    ],
)
def test_mistakes_in_a_file(tmp_path, text, cause):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(AnonkitError, match=cause):
        load_protocol(str(tmp_path / "bad.yaml"))


def test_overrides():
    changes = ["seed=3", "limits.training_clips=2", "words.judge=whisper", "quality=off"]
    protocol = override(load_protocol("standard"), changes)
    assert (protocol.seed, protocol.limits.training_clips) == (3, 2)
    assert protocol.evaluators["words"] == {"every": 3, "judge": "whisper"}
    assert "quality" not in protocol.evaluators
    for mistake in ("seed", "seed.x=1", "seed=[", "qualty=off", "limits.x=1"):
        with pytest.raises(AnonkitError):
            override(protocol, [mistake])


def test_only_absolute_paths_lose_their_folders():
    texts = ["/home/a b/m.onnx", "speechbrain:~/x/ecapa", "w=/srv/w.bin", "openai/whisper-base"]
    expected = ["m.onnx", "speechbrain:ecapa", "w=w.bin", "openai/whisper-base"]
    assert [*map(without_folders, texts)] == expected
