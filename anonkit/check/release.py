"""`anonkit check` for Python."""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from anonkit.annotations.matching import Mute
from anonkit.check.calibration import SimilarityCalibration
from anonkit.check.checker import Checker
from anonkit.check.comparison import Models
from anonkit.check.findings import CheckReport
from anonkit.check.page import cut_excerpts, is_check_page, render_page
from anonkit.check.pairs import find_pairs
from anonkit.check.words import WordChecker
from anonkit.errors import AnonkitError
from anonkit.evaluation import RATE
from anonkit.registry import load_model
from anonkit.utils.files import atomic_path


def check_release(
    original: str | Path,
    anonymized: str | Path,
    output: str | Path | None = None,
    *,
    transcript: bool = False,
    players: bool = False,
    mute: Mute = (),
    track: int | None = None,
    channel: int | None = None,
    speaker_model: str | None = None,
    recognizer: str = "auto",
    language: str | None = None,
    vad: str | None = None,
    workers: int | None = None,
    progress: Callable[[float], None] = lambda _: None,
) -> CheckReport:
    """Look for leaked voices and lost speech in files, folders or Kaldi directories.

    The arguments are the flags of `anonkit check`, but a page is written only if there is an
    `output`. `progress` is told of each further fraction of the work, from any thread.
    """
    if workers is not None and workers < 1:
        raise AnonkitError(f"workers must be at least 1, not {workers}")
    private = transcript or players
    pairs = find_pairs(Path(original), Path(anonymized), mute, track, channel)
    if output is not None:
        _validate_page(Path(output), Path(anonymized), private)
        Path(output).parent.mkdir(parents=True, exist_ok=True)
    words = None if recognizer == "none" else WordChecker(recognizer, language)
    detector, embedder = load_model("vad", vad), load_model("embedder", speaker_model)
    calibration = cache(partial(SimilarityCalibration.measure, embedder, workers))
    calibration(RATE)  # Once, before every thread asks for it.
    with Checker(Models(detector, embedder, calibration, words), workers) as checker:
        findings = checker.check(pairs, lambda share: progress(share / len(pairs)))

    labels = {"Speech detector": detector.label, "Speaker model": embedder.label}
    report = CheckReport(
        models=labels | (words.labels if words else {}),
        warnings=(*detector.warnings, *embedder.warnings, *sorted(words.warnings if words else ())),
        findings=tuple(findings),
    )
    if output is not None:
        page = render_page(report, transcript, cut_excerpts(report, pairs) if players else None)
        with atomic_path(output, private) as path:
            path.write_text(page, encoding="utf-8")
    return report


def _validate_page(page: Path, anonymized: Path, private: bool) -> None:
    if page.suffix.lower() not in (".html", ".htm") or page.is_dir():
        raise AnonkitError(f"{page}: the page must be a file whose name ends in .html")
    if private and anonymized.resolve() in (page.parent.resolve() / page.name).parents:
        raise AnonkitError(f"{page}: a page that quotes the originals may not lie in {anonymized}")
    if os.path.lexists(page) and not (page.is_file() and is_check_page(page)):
        raise AnonkitError(f"{page}: exists, and is not a page of anonkit check; choose a new name")
