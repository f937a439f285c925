"""Writing results for people and for programs."""

from collections.abc import Sequence
from pathlib import Path

from anonkit.bench.reports import documents, voiceprivacy
from anonkit.bench.reports.page import Example, render_page
from anonkit.bench.results import Results
from anonkit.utils.files import atomic_path


def write_reports(results: Results, folder: Path, examples: Sequence[Example] = ()) -> None:
    """Write every report. JSON goes first, so that no figure is lost if drawing fails."""

    def write(name: str, text: str) -> None:
        with atomic_path(folder / name) as partial:
            partial.write_text(text, encoding="utf-8", newline="\n")

    write("results.json", results.model_dump_json() + "\n")
    write("results.csv", documents.render_csv(results))
    write("results.md", documents.render_markdown(results))
    write("results.tex", documents.render_latex(results))
    for name, text in voiceprivacy.rank_files(results).items():
        write(f"results_summary/{name}", text)
    write("report.html", render_page(results, examples))
