import re
from pathlib import Path

import pytest

import anonkit

KEY = "correct horse battery staple"


@pytest.mark.slow
def test_python_gives_the_commands_figures_and_writes_only_when_asked(bench, tmp_path):
    (tmp_path / "study.key").write_text(KEY)
    bench("-s", "toy hertz=200,400", "--set", "seed=3", "--key-file", "study.key")
    before = set(tmp_path.iterdir())
    results = anonkit.benchmark(
        {"method": "toy", "sweep": {"hertz": (200, 400)}},
        Path("speech"),
        overrides={"evaluators": {}, "crossings": True, "seed": 3},
        cache="second",
        key=KEY,
    )
    assert set(tmp_path.iterdir()) == before | {tmp_path / "second"}
    assert results.records() == anonkit.BenchmarkResults.load("out").records()
    estimate = results.estimate("toy hertz=400", "hertz")
    assert 400 < estimate.low <= estimate.value <= estimate.high < 421


def test_results_survive_writing_and_loading(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("ANONKIT_CACHE", "from-environment")
    systems = ["toy", Path("speech"), {"method": "toy", "options": {"weights": Path("a/w.pt")}}]
    results = anonkit.benchmark(systems, config="toy.yaml", output="first")
    loaded = anonkit.BenchmarkResults.load("first/results.json")
    assert loaded == results
    loaded.write("second")
    for name in ("results.json", "results.csv", "results.tex", "report.html"):
        assert Path("first", name).read_text() == Path("second", name).read_text()
    assert Path("from-environment").is_dir()


def test_results_display_as_tables_with_names_as_text(bench):
    system = {"method": "toy", "name": "<i>[bold]x"}
    results = anonkit.benchmark(system, config="toy.yaml", cache="cache")
    value = f"{results.estimate('<i>[bold]x', 'hertz').value:.3f}"
    html = results._repr_html_()
    assert re.search(rf"<table>.*&lt;i&gt;\[bold\]x.*{value}.*</table>", html, re.DOTALL)
    assert re.search(rf"<i>\[bold\]x +{value}", repr(results))


def test_a_figure_that_is_absent_is_explained(published):
    for system, measure, cause in [
        ("original", "rtf", "rtf was not run for original"),
        ("mcadms", "eer", "unknown system 'mcadms'; choose from original, mcadams"),
        ("mcadams", "err", "unknown measure 'err'; choose from eer"),
    ]:
        with pytest.raises(anonkit.AnonkitError, match=cause):
            published.estimate(system, measure)


@pytest.mark.parametrize("text", ["", "{}", '{"format": 2}', "[" * 5000])
def test_a_file_of_another_kind_is_refused(tmp_path, text):
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(anonkit.AnonkitError, match=r"not benchmark results of format 1 .{0,90}$"):
        anonkit.BenchmarkResults.load(tmp_path)
