from pathlib import Path

from anonkit.batch.result import FileResult, Result


def test_the_table_shows_failures_first_and_names_as_text():
    done = [FileResult(Path(f"{n}.wav"), Path(f"out/{n}.wav"), "done") for n in range(100)]
    failed = FileResult(Path("<b>.wav"), Path("out/<b>.wav"), "failed", "the file is empty")
    html = Result(Path("out"), (*done, failed))._repr_html_()
    assert "Anonymized 100 of 101 files. Showing 60 of 101 rows" in html
    assert "<b>" not in html
    assert html.index("&lt;b&gt;.wav") < html.index("out/0.wav")
