import re
from importlib.metadata import distribution

import pytest

from anonkit import AnonkitError
from anonkit.bench.protocol import BUILT_IN, load_protocol, override, parse_system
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
        for options in system.variants():
            validate(registry.find("method", system.method).options_class, options, name)
    for evaluator, options in protocol.evaluators.items():
        validate(registry.find("evaluator", evaluator).options_class, options, evaluator)


def test_a_file_sweeps_options_and_takes_the_rest_from_its_base(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(
        "base: quick\ndata: speech\nsystems:\n"
        "- {method: m, options: {c: 3}, sweep: {a: [0, 0.5], b: [x]}}\n- folder: theirs\n"
    )
    protocol = load_protocol(str(path))
    assert list(protocol.systems[0].variants()) == [{"c": 3, "a": a, "b": "x"} for a in (0, 0.5)]
    assert (protocol.data, protocol.systems[1].folder) == (tmp_path / "speech", tmp_path / "theirs")
    assert protocol.limits == load_protocol("quick").limits


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("system: [mcadams]", "system is not one of its options"),
        ("systems: [{name: x}]", "either a method or a folder"),
        ("base: slow", "base must be one of quick, standard, vpc2024"),
        ("format: 2", "format 2"),
        (f"systems: [{{method: m, sweep: {{a: &v {[*range(40)]}, b: *v}}}}]", "at most 1000"),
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


def test_a_system_may_have_quoted_values_with_spaces():
    spec = parse_system("""command program='C:\\my tools\\vc.exe {input} {output}' revision=1,2""")
    assert spec.sweep == {"program": [r"C:\my tools\vc.exe {input} {output}"], "revision": [1, 2]}


BOMB = "[&a0 [x], " + ", ".join(f"&a{n + 1} [{f'*a{n},' * 9}]" for n in range(12)) + "]"
DEEP = "[" * 5000 + "]" * 5000


@pytest.mark.parametrize(
    "arguments",
    [
        *(["--set", f"words.x={value}"] for value in (BOMB, DEEP)),
        ["--set", "a." * 5000 + "b=1"],
        ["-s", f"mcadams x={DEEP}"],
        ["--config", "deep.yaml"],
        ["--config", "bomb.yaml"],
    ],
    ids=range(6),
)
def test_deep_or_explosive_yaml_takes_one_short_line(command, tmp_path, arguments):
    (tmp_path / "deep.yaml").write_text(f"systems: {DEEP}")
    (tmp_path / "bomb.yaml").write_text(f"systems: {BOMB}")
    outcome = command("bench", *arguments)
    assert outcome.status == 1
    assert re.fullmatch(r"error: .{0,200}(levels deep|characters)\n", outcome.err)
    assert len(list(tmp_path.iterdir())) == 2
