"""Files that anonkit 0.2.0 wrote at toy size, and what it made of the bundled sample with them."""

from pathlib import Path

import numpy as np
import pytest
import torch

import anonkit
from anonkit.registry import plugins
from anonkit.utils.options import read_options
from anonkit_neural import spectra
from anonkit_neural.weights import read_weights

HERE = Path(__file__).parent


def log_mel(samples):
    return spectra.log_mel(torch.tensor(samples, dtype=torch.float32)[None])


@pytest.mark.download
@pytest.mark.parametrize("name", ["diffanon-weights", "diffanon-checkpoint", "easy-weights"])
def test_weights_and_checkpoints_give_the_same_audio(name, speech):
    method = name.partition("-")[0]
    loaded = anonkit.Pipeline(method, checkpoint=HERE / f"{name}.safetensors").method
    output = loaded.anonymize(speech[8000:16000], np.random.default_rng(0))
    expected = np.load(HERE / f"{method}-output.npy")
    assert (log_mel(output) - log_mel(expected)).abs().mean() < 0.03


def test_a_checkpoint_holds_the_same_weights_as_its_weights_file():
    weights, checkpoint = (
        read_weights(HERE / f"diffanon-{name}.safetensors", "diffanon").floats()
        for name in ("weights", "checkpoint")
    )
    torch.testing.assert_close(checkpoint, weights, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("method", ["diffanon", "easy"])
def test_a_recipe_is_migrated_and_keeps_its_schedule(method):
    with pytest.warns(UserWarning, match="format 1"):
        options_class = plugins().find("trainer", method).options_class
        recipe = read_options(options_class, HERE / f"{method}.yaml")
    assert (recipe.format, recipe.schedule.steps, recipe.schedule.batch) == (2, 10, 4)


def test_an_option_that_old_weights_cannot_follow_is_refused():
    with pytest.raises(anonkit.AnonkitError, match="no use for --detail"):
        anonkit.Pipeline("diffanon", checkpoint=HERE / "diffanon-weights.safetensors", detail=0.2)


def test_training_cannot_start_from_old_weights(command, kaldi_dir):
    old = HERE / "diffanon-weights.safetensors"
    result = command(
        "train", "diffanon", "--data", kaldi_dir, "--recipe", "finetune", "--init", old
    )
    assert result.status == 1
    assert "still work with --checkpoint" in result.err
