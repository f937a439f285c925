"""Writing the reports into a folder, without overwriting anybody else's files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from anonkit.bench.reports import documents, latex, voiceprivacy
from anonkit.bench.reports.page import Example, render_page
from anonkit.bench.results import Results
from anonkit.errors import AnonkitError
from anonkit.evaluation import Record
from anonkit.utils.files import atomic_path, file_digest

_MANIFEST = ".anonkit-reports.json"
_REPORTS = "results.json", "results.csv", "results.md", "results.tex", "report.html"


class _Manifest(Record):
    """The SHA-256 of each report as it was written, by its path in the folder."""

    format: Literal[1] = 1
    files: dict[str, str]


def check_folder(folder: Path, systems: Sequence[str], force: bool = False) -> None:
    """Refuse to replace a file that the benchmark did not write, or that was edited since."""
    written = _read_manifest(folder).files
    for name in (*_REPORTS, *voiceprivacy.file_names(systems)):
        path = folder / name
        if not (force or not os.path.lexists(path) or _is_unchanged(path, written.get(name))):
            raise AnonkitError(
                f"{path}: was not written by this benchmark, or was edited since; "
                "choose another folder, or use --force to replace it"
            )
    folder.mkdir(parents=True, exist_ok=True)


def write_reports(
    results: Results, folder: Path, examples: Sequence[Example] = (), force: bool = False
) -> None:
    """Write every report. JSON goes first, so that no figure is lost if plotting fails."""
    check_folder(folder, [row.system.name for row in results.comparisons[0].rows[1:]], force)
    manifest = _read_manifest(folder)

    def write(name: str, text: str, private: bool = False) -> None:
        with atomic_path(folder / name, private=private) as partial:
            partial.write_text(text, encoding="utf-8", newline="\n")
            manifest.files[name] = file_digest(partial)

    try:
        write("results.json", results.model_dump_json() + "\n")
        write("results.csv", documents.render_csv(results))
        write("results.md", documents.render_markdown(results))
        write("results.tex", latex.render_latex(results))
        for name, text in voiceprivacy.rank_files(results).items():
            write(name, text)
        has_real_voices = bool(examples) and not results.comparisons[0].synthetic
        write("report.html", render_page(results, examples), private=has_real_voices)
    finally:
        write(_MANIFEST, manifest.model_dump_json())


def _read_manifest(folder: Path) -> _Manifest:
    try:
        return _Manifest.model_validate_json((folder / _MANIFEST).read_bytes())
    except (OSError, ValueError):
        return _Manifest(files={})


def _is_unchanged(path: Path, digest: str | None) -> bool:
    return path.is_file() and file_digest(path) == digest
