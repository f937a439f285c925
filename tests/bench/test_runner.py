import shutil
import sys
from types import ModuleType

import pytest

from anonkit.registry import plugins

KEY = "correct horse battery staple"


def value(outcome, name="toy"):
    return outcome.rows[name]["estimates"][0]["value"]


def test_a_run_measures_each_system_and_flags_a_shared_encoder(bench):
    outcome = bench("-s", "toy hertz=200,400")
    assert list(outcome.rows) == ["original", "toy hertz=200", "toy hertz=400"]
    assert 200 < value(outcome, "toy hertz=200") < 221
    assert 400 < value(outcome, "toy hertz=400") < 421
    assert "not independent of toy: both use some/encoder" in outcome.out


def test_adding_a_system_computes_only_its_row(bench, toy):
    first = bench()
    assert (len(toy.voices), toy.measured) == (8, 16)
    second = bench("-s", "toy", "-s", "toy hertz=300")
    assert (len(toy.voices), toy.measured) == (16, 24)
    assert value(second) == value(first)


def test_the_cache_follows_content_and_versions_rather_than_names(bench, toy, put_audio, tmp_path):
    bench()
    shutil.copytree(tmp_path / "speech", tmp_path / "moved")
    bench("--data", "moved")
    assert len(toy.voices) == 8
    for take in range(3):
        put_audio(f"speech/a/{take}.wav")
    bench()
    assert len(toy.voices) == 10
    toy.version = "2"
    bench()
    assert len(toy.voices) == 18


def test_a_killed_run_resumes(bench, toy):
    toy.dies_after = 5
    assert "toy failed: RuntimeError: out of memory" in bench().err
    toy.dies_after = None
    assert bench().status == 0
    assert len(toy.voices) == 8


@pytest.mark.parametrize(("key", "rendered"), [(None, 8), (KEY, 3)])
def test_a_resumed_one_voice_set_has_one_voice(bench, toy, monkeypatch, key, rendered):
    if key:
        monkeypatch.setenv("ANONKIT_KEY", key)
    toy.dies_after = 5
    bench("--set", "crossings.per=all")
    toy.dies_after = None
    bench("--set", "crossings.per=all")
    assert len(toy.voices) == 5 + rendered
    assert len(set(toy.voices[-8:])) == 1


def test_damaged_cache_entries_are_recomputed(bench, tmp_path):
    before = value(bench())
    for pattern in ("*.npy", "*.json"):
        for path in (tmp_path / "cache").rglob(pattern):
            path.write_bytes(b"")
    assert value(bench()) == before


@pytest.mark.slow
def test_only_a_key_repeats_voices_and_it_is_written_nowhere(bench, toy, tmp_path):
    assert value(bench()) != value(bench("--cache", "second"))
    (tmp_path / "secret.key").write_text(KEY)
    first, second = (bench("--key-file", "secret.key", "--cache", c) for c in ("cache", "second"))
    assert toy.voices[16:24] == toy.voices[24:] != toy.voices[:8]
    written = [p.read_bytes() for f in ("cache", "out") for p in (tmp_path / f).rglob("*.*")]
    everything = b"".join(written) + (first.out + first.err + second.err).encode()
    for secret in (KEY, "secret.key", *(repr(voice)[:14] for voice in toy.voices)):
        assert secret.encode() not in everything
    assert (tmp_path / "cache/v1").stat().st_mode & 0o077 == 0


PLUGIN = """
import numpy as np

import anonkit
from anonkit import evaluation

LEVEL = evaluation.Measure(key="level", label="Level", better="higher")


class Tone(anonkit.Anonymizer):
    name = "tone"

    def anonymize(self, samples, rng):
        return np.sin(np.arange(len(samples)) * 2 * np.pi * {hertz} / 16000)


class Peak(anonkit.Evaluator):
    name = "peak"

    def evaluate(self, study):
        clips, judge = study.data.tests, evaluation.Judge(name="peak", version="1")
        values = np.array(study.measure(judge, peak, study.anonymized(clips)))
        draws = evaluation.resampled_ratio(study, clips, values)
        return evaluation.Evaluation(figures=[evaluation.Figure.of(LEVEL, draws)])


def peak(samples):
    return np.array({scale} * np.abs(np.fft.rfft(samples)).argmax())
"""


def test_changed_plugin_code_is_run_again_though_its_version_stays(bench, tmp_path, monkeypatch):
    def measured(**constants):
        (path := tmp_path / "my_plugin.py").write_text(PLUGIN.format(**constants))
        module = ModuleType("my_plugin")
        module.__file__ = str(path)
        monkeypatch.setitem(sys.modules, "my_plugin", module)
        exec(compile(path.read_text(), path, "exec"), vars(module))
        monkeypatch.setitem(plugins().classes["method"], "tone", module.Tone)
        monkeypatch.setitem(plugins().classes["evaluator"], "peak", module.Peak)
        outcome = bench("-s", "tone", "--set", "evaluators={peak: }")
        return value(outcome, "tone"), value(outcome, "original")

    tone, original = measured(hertz=300, scale=1)
    assert tone == 300
    assert measured(hertz=500, scale=1) == (500, original)
    assert measured(hertz=500, scale=2) == (1000, 2 * original)


def test_an_existing_cache_becomes_private(bench, tmp_path):
    (tmp_path / "cache/v1").mkdir(mode=0o755, parents=True)
    bench()
    assert (tmp_path / "cache/v1").stat().st_mode & 0o077 == 0


def test_a_folder_must_have_every_trial_and_cannot_give_one_voice(bench, toy, tmp_path):
    shutil.copytree(tmp_path / "speech", tmp_path / "other tool")
    outcome = bench("-s", "other tool", "--set", "crossings.per=all")
    assert "needs control of the pseudo-voices" in outcome.rows["other tool"]["gaps"][0]["reason"]
    assert "not run" in outcome.out
    (tmp_path / "other tool/b/1.wav").unlink()
    assert "has no audio for the utterance 'b_1'" in bench("-s", "toy", "-s", "other tool").err
    assert not toy.voices


def test_a_suffix_picks_one_system_among_several(bench, tmp_path):
    exported = bench("-s", "toy hertz=200,400", "--export", "sets")
    assert "both match" in bench("-s", "sets").err
    picked = bench("--set", "systems=[{folder: sets, suffix: _toy-hertz-400, name: x}]")
    assert value(picked, "x") == value(exported, "toy hertz=400")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-s", "toy", "-s", "tyo"], "unknown method 'tyo'"),
        (["-s", "toy", "-s", "toy"], "two systems are called 'toy'"),
        (["-s", "toy herz=1"], "herz is not one of its options"),
        (["--set", "eer.every=2"], "unknown evaluator 'eer'"),
        (["--set", "crossings=off"], "names no evaluators"),
        (["--set", "splits=[test]"], "has no split 'test'"),
        (["--data", "nowhere"], "nowhere: no such file or folder"),
        (["--train-data", "speech"], "'a' is both measured and in the training speech"),
        (["--emotion-data", "speech"], "has no emotion labels"),
        (["-o", "-"], "cannot go to standard output"),
    ],
)
def test_mistakes_take_one_line_and_no_work(bench, toy, arguments, cause):
    outcome = bench(*arguments)
    assert outcome.status == 1
    assert cause in outcome.err.splitlines()[-1]
    assert not toy.voices and not toy.measured


def test_damaged_audio_is_found_before_any_work(bench, toy, tmp_path):
    (tmp_path / "speech/d/2.wav").write_text("not audio")
    assert "d/2.wav: not an audio file" in bench().err
    assert not toy.measured


@pytest.mark.slow
def test_the_demo_works_in_an_empty_folder_and_says_that_it_is_synthetic(command, toy, tmp_path):
    flags = "--cache", "cache", "-s", "toy", "--set", "evaluators={crossings: {}}"
    assert "synthetic" in command("bench", *flags).out
    reports = [path for path in (tmp_path / "bench-results").rglob("[!.]*") if path.is_file()]
    assert len(reports) == 6
    assert all("synthetic speech" in report.read_text() for report in reports)
    assert (tmp_path / "bench-results/report.html").read_text().count("<audio") == 6
    assert "bench-results-2" in command("bench", *flags).out


def test_live_mode_is_a_row_of_its_own_with_its_delay(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("ANONKIT_KEY", KEY)
    outcome = bench("-s", "mcadams live=false,true")
    on_files, live = (value(outcome, f"mcadams live={each}") for each in (False, True))
    assert live != on_files and live == pytest.approx(on_files, rel=0.03)
    table = (tmp_path / "out/results.md").read_text()
    assert "Delay (ms)" in table and "| 50 |" in table and "| not live |" in table
    assert "& 50 " in next((tmp_path / "out").rglob("*.tex")).read_text()
    assert "toy cannot work on live audio" in bench("-s", "toy live=true").err
