import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import SecretStr

import anonkit
from anonkit.evaluation import Evaluation, Figure, Judge, Measure, resampled_ratio
from anonkit.registry import plugins


@pytest.fixture
def toy(monkeypatch):
    """Install a method and an evaluator that are instant and that log their work."""
    log = SimpleNamespace(voices=[], measured=0, dies_after=None, version="1")

    class ToyOptions(anonkit.Options):
        hertz: float = 200
        note: str = ""
        weights: Path | None = None
        hf_token: str = ""
        login: SecretStr | None = None

    class Toy(anonkit.Anonymizer):
        name, options_class, encoders = "toy", ToyOptions, ("some/encoder",)
        version = property(lambda self: log.version)

        def anonymize(self, samples, rng):
            if len(log.voices) == log.dies_after:
                raise RuntimeError("out of memory")
            log.voices.append(voice := rng.random())
            phase = 2 * np.pi * (self.options.hertz + 20 * voice) * np.arange(len(samples)) / 16000
            return np.sin(phase).astype(np.float32)

    class CrossingsOptions(anonkit.Options):
        per: str = "utterance"

    class Crossings(anonkit.Evaluator):
        name, options_class = "crossings", CrossingsOptions
        headlines = (Measure(key="hertz", label="Hertz", better="higher", decimals=3),)

        def __init__(self, options, device):
            super().__init__(options, device)
            self.judges = [Judge(name="zero crossings", version="1", encoder="some/encoder")]

        def evaluate(self, study):
            def hertz(samples):
                log.measured += 1
                return np.array(8000 * np.diff(samples > 0).mean())

            clips = study.data.tests
            values = study.measure(self.judges[0], hertz, study.anonymized(clips, self.options.per))
            draws = resampled_ratio(study, clips, np.array(values))
            return Evaluation(figures=[Figure.of(self.headlines[0], draws)])

    monkeypatch.setitem(plugins().classes["method"], "toy", Toy)
    monkeypatch.setitem(plugins().classes["evaluator"], "crossings", Crossings)
    return log


@pytest.fixture
def bench(command, toy, put_audio, tmp_path):
    """Run the toy benchmark on four speakers with three files each, two of which are trials."""
    for speaker in "abcd":
        for take in range(3):
            put_audio(f"speech/{speaker}/{take}.wav")
    (tmp_path / "toy.yaml").write_text("data: speech\nsystems: [toy]\nevaluators: {crossings: }\n")

    def run(*arguments):
        flags = "--config", "toy.yaml", "--cache", "cache", "-o", "out", "-j", 1
        outcome = command("bench", *flags, *arguments)
        if not outcome.status:
            outcome.results = json.loads((tmp_path / "out/results.json").read_text())
            rows = outcome.results["comparisons"][0]["rows"]
            outcome.rows = {row["system"]["name"]: row for row in rows}
        return outcome

    return run


@pytest.fixture
def published():
    """Results of real methods in format 1."""
    return anonkit.BenchmarkResults.load(Path(__file__).with_name("results-format1.json"))
