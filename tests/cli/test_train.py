import pytest
from pydantic import Field

import anonkit


class Recipe(anonkit.Options):
    steps: int = Field(ge=1)
    rate: float = 0.1


@pytest.fixture
def train(command, offer, tmp_path, kaldi_dir):
    class Counter(anonkit.Trainer):
        name = "counter"
        options_class = Recipe
        recipes = tmp_path

        def train(self, corpus, folder, device):
            (folder / "weights").write_text(f"{self.recipe} {len(corpus.utterances)} {device}")
            return folder / "weights"

    offer("trainer", Counter)
    (tmp_path / "compact.yaml").write_text("steps: 5\n")
    return lambda *arguments: command("train", "counter", "--data", kaldi_dir, *arguments)


def test_the_compact_recipe_trains_on_all_the_data(train, put_audio, tmp_path):
    done = train("--data", put_audio("more/cat/a.wav").parents[1])
    assert done.out == "runs/counter-compact/weights\n"
    assert (tmp_path / done.out.strip()).read_text() == "steps=5 rate=0.1 4 cpu"


def test_a_recipe_saved_on_windows_is_read(train, tmp_path):
    (tmp_path / "mine.yml").write_bytes(b"\xef\xbb\xbfsteps: 9\r\n\r\nrate:\t1e-3\t\r\n")
    train("--recipe", "mine.yml", "-o", "here", "--device", "cuda")
    assert (tmp_path / "here/weights").read_text() == "steps=9 rate=0.001 3 cuda"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "nor a built-in recipe (compact)"),
        ("", "option: value"),
        ("steps: 0", "steps 0: should be greater"),
        ("step: 3", "steps is required; step is not one of its options"),
        ("steps: 1\nsteps: 2", "line 2: steps is set twice"),
        ("steps: !!python/name:os.getcwd", "mine.yml: could not determine a constructor"),
    ],
)
def test_a_bad_recipe_gets_one_line(train, tmp_path, text, cause):
    if text is not None:
        (tmp_path / "mine.yml").write_text(text)
    done = train("--recipe", "mine.yml")
    (line,) = done.err.splitlines()
    assert done.status == 1
    assert cause in line
