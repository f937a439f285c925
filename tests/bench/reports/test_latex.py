import re
import shutil
import subprocess

import pytest

from anonkit.evaluation import Gap

NAME = r"[1] *_b_ 5% & $\input{a}$ #^~<|> 'é'" + "\x07"


def change_rows(results, change):
    comparisons = [
        each.model_copy(update={"rows": [row.model_copy(update=change(row)) for row in each.rows]})
        for each in results.comparisons
    ]
    return results.model_copy(update={"comparisons": comparisons})


def test_each_table_has_a_short_caption_and_its_own_label(published):
    twice = published.model_copy(update={"comparisons": published.comparisons * 2}).to_latex()
    labels = re.findall(r"\\label\{(.*)\}", twice)
    assert labels[0] == "tab:libri-dev-summary"
    assert len(set(labels)) == twice.count(r"\begin{table*}") == 4
    assert all(len(caption) < 130 for caption in re.findall(r"\\caption.*", twice))


def test_a_column_that_did_not_run_becomes_a_note(published):
    def without_uar(row):
        gap = Gap(measure=row.estimate("uar").measure, reason="no labels")
        return {"estimates": [e for e in row.estimates if e.measure.key != "uar"], "gaps": [gap]}

    latex = change_rows(published, without_uar).to_latex()
    heading = next(line for line in latex.splitlines() if line.startswith("System"))
    assert "WER" in heading and "UAR" not in heading
    assert r"UAR \% was not run: no labels." in latex


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])
def test_the_tables_compile_and_fit_the_page(published, tmp_path, layout):
    def renamed(row):
        return {"system": row.system.model_copy(update={"name": NAME + row.system.name})}

    (tmp_path / "results.tex").write_text(change_rows(published, renamed).to_latex(), "utf-8")
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[{layout}]{{article}}\usepackage{{booktabs,graphicx}}"
        r"\begin{document}Text.\input{results}\end{document}"
    )
    arguments = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
    assert r"\newlabel{tab:libri-dev-summary}{{1}" in (tmp_path / "paper.aux").read_text()


def test_a_failed_measurement_reads_failed_in_every_report(published):
    comparison = published.comparisons[0]
    *others, row = comparison.rows
    gap = Gap(measure=row.estimate("wer").measure, reason="did not learn", failed=True)
    kept = [each for each in row.estimates if each.measure.key != "wer"]
    row = row.model_copy(update={"estimates": kept, "gaps": [gap]})
    comparison = comparison.model_copy(update={"rows": [*others, row]})
    results = published.model_copy(update={"comparisons": [comparison]})
    assert "& failed" in results.to_latex()
    assert f"WER % failed for {row.system.name}: did not learn." in str(results)
    assert "failed: did not learn" in str(results.records())
