from pathlib import Path
from typing import Literal

import pytest
from pydantic import Field

import anonkit


class ToyOptions(anonkit.Options):
    alpha_min: int = Field(2, gt=1, description="Shares its name with another method's option.")
    mood: Literal["calm", "wild"] = "calm"
    weights: Path | None = None
    echo: bool = True


@pytest.fixture
def received(offer):
    received = []

    class Toy(anonkit.Anonymizer):
        """Plays it backwards."""

        name = "toy"
        options_class = ToyOptions

        def anonymize(self, samples, rng):
            received.append(self.options)
            return samples[::-1]

    offer("method", Toy)
    return received


def test_flags_reach_the_method_as_typed_options(command, received):
    command("run", "--alpha-min=7", "--no-echo", "-m", "toy", "--mood", "wild", "--weights", "w")
    command("run", "-m", "toy")
    assert received == [ToyOptions(alpha_min=7, mood="wild", weights="w", echo=False), ToyOptions()]


def test_help_is_made_from_the_options_class(command, received):
    section = " ".join(command("run", "--help").out.partition("--method toy:")[2].split())
    assert section.startswith("Plays it backwards. --alpha-min <int> Shares its name")
    for text in ("[above 1; default: 2]", "--mood <calm|wild>", "--weights <path>", "/--no-echo"):
        assert text in section


def test_a_flag_that_is_taken_is_explained_and_moved(command, received, offer):
    class RivalOptions(anonkit.Options):
        jobs: int = 1
        echo: float = 0
        help: bool = False

    class Rival(anonkit.Anonymizer):
        name = "my-rival"
        options_class = RivalOptions

        def anonymize(self, samples, rng):
            received.append(self.options)
            return samples[::-1]

    offer("method", Rival)
    flags = "--jobs 2 --my-rival-jobs 7 --my-rival-echo 0.5 --my-rival-help".split()  # noqa: SIM905
    result = command("run", "-m", "my-rival", *flags)
    assert received == [RivalOptions(jobs=7, echo=0.5, help=True)]
    for text in (result.err, command("list").out):
        assert "--jobs is taken by anonkit, so my-rival's option jobs is --my-rival-jobs" in text
        assert "--echo is taken by toy" in text
    assert "--my-rival-echo <float>" in command("run", "--help").out
    assert "--echo is not one of its options" in command("run", "-m", "my-rival", "--echo").err
    assert "warning" not in command("run", "-m", "toy", "--echo").err
