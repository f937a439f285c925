import pytest

import anonkit
from anonkit.bench.protocol import load_protocol
from anonkit.registry import plugins


def test_every_file_in_the_configs_folder_is_listed():
    listed = {config.path for config in anonkit.list_configs()}
    assert listed >= set(anonkit.CONFIGS.rglob("*.yaml")) > set()


def test_a_plugins_recipes_are_listed_and_copied(tmp_path, monkeypatch):
    (tmp_path / "tiny.yaml").write_text("# For tests.\nsteps: 1\n")
    trainer = type("Mine", (anonkit.Trainer,), {"name": "mine", "recipes": tmp_path})
    monkeypatch.setitem(plugins().classes["trainer"], "mine", trainer)
    config = next(config for config in anonkit.list_configs() if config.name == "mine/tiny")
    assert (config.kind, config.description) == ("recipe", "For tests.")
    assert anonkit.copy_config("mine/tiny", tmp_path) == tmp_path / "mine-tiny.yaml"


@pytest.mark.parametrize("name", ["quick", "standard", "vpc2024"])
def test_a_copied_protocol_is_the_same_protocol(tmp_path, name):
    assert load_protocol(anonkit.copy_config(name, tmp_path / "my.yaml")) == load_protocol(name)
