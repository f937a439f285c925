"""The examples in docs/models.md."""

import re
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

import anonkit
from anonkit import registry

PAGE = Path(__file__).parents[3] / "docs/models.md"
USING, WRITING = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)


def test_the_example_plugin_loads_by_name_and_finds_speech(speech, monkeypatch):
    exec(WRITING, vars(module := ModuleType("energy")))
    (installed := registry.Registry()).add(module)
    monkeypatch.setattr(registry, "plugins", lambda: installed)
    is_speech = anonkit.load_model("vad", "energy", threshold=-30).detect(np.pad(speech, 16000))
    assert not is_speech[:16000].any()
    assert is_speech[16000:-16000].mean() > 0.4


@pytest.mark.download
def test_the_example_prints_words(put_audio, speech, monkeypatch, capsys):
    monkeypatch.chdir(put_audio("interview.flac", speech).parent)
    exec(USING, {})
    assert re.search(r"^en [\d.]+ [\d.]+ story$", capsys.readouterr().out, re.MULTILINE)
