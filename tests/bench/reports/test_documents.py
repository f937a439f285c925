import base64
import csv
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from anonkit.bench.reports import tables
from anonkit.bench.results import Results

NAME = r"=1+1 <script>x</script> | $\input{a}$ _b_ 5% & [c](d)"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = [], [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def load(tmp_path):
    return Results.model_validate_json((tmp_path / "out/results.json").read_text())


@pytest.mark.slow
def test_names_stay_text_in_every_format(bench, tmp_path):
    system = f"{{method: toy, name: '{NAME}', sweep: {{hertz: [100, 200]}}}}"
    outcome = bench("--set", f"systems=[{system}]")
    assert "<script>x</script>" in outcome.out
    out = tmp_path / "out"
    page = Page(out / "report.html")
    assert "script" not in page.tags
    assert f"{NAME} hertz=100" in page.text
    (curve,) = page.sources
    assert "hertz" in ElementTree.fromstring(base64.b64decode(curve.partition(",")[2])).itertext()
    with (out / "results.csv").open() as file:
        assert list(csv.DictReader(file))[1]["system"] == f"'{NAME} hertz=100"
    latex = (out / "results.tex").read_text()
    assert r"\$\textbackslash{}input\{a\}\$ \_b\_ 5\% \&" in latex
    row = next(line for line in (out / "results.md").read_text().splitlines() if "1+1" in line)
    assert len(re.findall(r"(?<!\\)\|", row)) == 3
    assert r"\<script\>" in row


def test_real_voices_are_in_the_page_only_when_asked_for(bench, tmp_path):
    bench()
    assert "audio" not in Page(tmp_path / "out/report.html").tags
    bench("--players")
    page = Page(tmp_path / "out/report.html")
    assert page.tags.count("audio") == 6
    assert "holds original voices" in page.text
    assert (tmp_path / "out/report.html").stat().st_mode & 0o077 == 0
    assert all(source.startswith("data:") for source in page.sources)


@pytest.mark.slow
def test_differences_that_are_only_noise_are_marked(bench, tmp_path):
    bench("-s", "toy hertz=100,400", "-s", "speech")
    assert marks(tmp_path) == ["", "", "", tables.UNCHANGED]
    bench("-s", "toy hertz=100,400", "-s", "toy hertz=400.0 ")
    assert marks(tmp_path) == ["", "", tables.TIED, tables.TIED]


def marks(tmp_path):
    summary = tables.tables(load(tmp_path).comparisons[0])[0]
    return [cells[0].marks for cells in summary.rows.values()]
