import pytest


@pytest.mark.parametrize(
    "name", ["results.json", "results.tex", "report.html", "results_summary/result_for_rank_toy"]
)
def test_a_users_file_is_refused_before_any_work(bench, toy, tmp_path, name):
    (mine := tmp_path / "out" / name).parent.mkdir(parents=True)
    mine.write_text("mine")
    assert f"{name}: was not written by this benchmark" in bench().err
    assert [path.read_text() for path in (tmp_path / "out").rglob("*") if path.is_file()] == [
        "mine"
    ]
    assert not toy.measured
    assert bench("--force").status == 0
    assert mine.read_text() != "mine"


@pytest.mark.slow
def test_reports_are_replaced_unless_they_were_edited(bench, tmp_path):
    bench()
    (tmp_path / "out/notes.txt").write_text("mine")
    assert "toy hertz=300" in bench("-s", "toy hertz=300").rows
    assert bench().status == 0
    with (tmp_path / "out/results.tex").open("a") as file:
        file.write("% my caption")
    assert "results.tex: was not written by this benchmark, or was edited" in bench().err
    assert (tmp_path / "out/results.tex").read_text().endswith("% my caption")
    assert (tmp_path / "out/notes.txt").read_text() == "mine"
