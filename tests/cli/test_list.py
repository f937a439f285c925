import re

import pytest


@pytest.mark.parametrize(
    ("kind", "title"),
    [
        ("vad", "Voice activity detectors"),
        ("embedder", "Speaker embedders"),
        ("recognizer", "Speech recognizers"),
        ("diarizer", "Diarizers"),
    ],
)
def test_models_are_listed_under_their_kind(command, offer, kind, title):
    offer(kind, type("Mine", (), {"name": "mine", "__doc__": "My model."}))
    assert re.search(rf"{title}:\n(  .*\n)*  mine +My model\.", command("list").out)
