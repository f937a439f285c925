import pytest
import soundfile

import anonkit
from anonkit.corpus.layouts import read_splits


def test_an_export_is_a_voiceprivacy_set_and_scores_the_same_as_a_folder(bench, tmp_path):
    exported = bench("--export", "sets").rows["toy"]["estimates"][0]["value"]
    sets = sorted((tmp_path / "sets").iterdir())
    assert [path.name for path in sets] == ["speech_enrolls_toy", "speech_trials_mixed_toy"]
    assert bench("-s", "sets").rows["sets"]["estimates"][0]["value"] == exported
    for path in sets:
        path.rename(path.with_name(path.name.removesuffix("_toy")))
    assert len(read_splits(tmp_path / "sets")[0].trials) == 32


def test_wav_scp_resolves_from_the_parent_of_the_data_folder(bench, tmp_path):
    bench("--export", tmp_path / "recipe/data")
    lines = [
        line.split()
        for table in (tmp_path / "recipe/data").glob("*/wav.scp")
        for line in table.read_text().splitlines()
    ]
    assert len(lines) == 12
    exported = anonkit.read_corpus(tmp_path / "recipe/data/speech_enrolls_toy")
    assert [utterance.path.exists() for utterance in exported.utterances] == [True] * 4
    for name, path in lines:
        assert path.startswith("data/speech_") and path.endswith(f"_toy/wav/{name}.wav")
        assert soundfile.info(tmp_path / "recipe" / path).samplerate == 16000


@pytest.mark.parametrize("name", ["wav.scp", "text", "wav/a_0.wav"])
def test_an_export_replaces_nothing(bench, toy, tmp_path, name):
    (mine := tmp_path / "sets/speech_enrolls_toy" / name).parent.mkdir(parents=True)
    mine.write_text("mine")
    assert "speech_enrolls_toy: already exists" in bench("--export", "sets").err
    assert mine.read_text() == "mine"
    assert not toy.voices


def test_a_failed_export_leaves_nothing_and_can_be_run_again(bench, toy, tmp_path):
    toy.dies_after = 10
    assert bench("--export", "sets").status == 1
    assert not list((tmp_path / "sets").iterdir())
    toy.dies_after = None
    assert bench("--export", "sets").status == 0
