import re

import anonkit


def test_configs_are_listed_by_kind(command):
    pattern = r"Protocols.*\n  standard +Every trial.*Recipes.*\n  easy/paper"
    assert re.search(pattern, command("configs").out, re.DOTALL)


def test_a_copy_never_overwrites(command, tmp_path):
    original = (anonkit.CONFIGS / "protocols/quick.yaml").read_text()
    assert command("configs", "quick").out == "quick.yaml\n"
    assert (tmp_path / "quick.yaml").read_text() == original
    (tmp_path / "quick.yaml").write_text("mine")
    assert "quick.yaml: already exists" in command("configs", "quick").err
    assert command("configs", "quick", "-o", "-").out == original
    assert "unknown config '../x'; installed: quick" in command("configs", "../x").err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
