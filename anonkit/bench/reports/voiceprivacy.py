"""Results in the layout of VoicePrivacy's `result_for_rank` files."""

import re
from collections.abc import Iterator, Sequence

from anonkit.bench.results import Comparison, Estimate, Results, Row

Line = dict[str, str]
_MAX_SUFFIX = 48


def suffixes(names: Sequence[str]) -> dict[str, str]:
    """Give each system a suffix. Only its first character is `_`, so that none ends another."""
    by_name: dict[str, str] = {}
    for name in names:
        suffix = "_" + re.sub(r"[^a-z0-9.]+", "-", name.lower())[:_MAX_SUFFIX].strip("-.")
        while suffix == "_" or suffix in by_name.values():
            suffix += str(len(by_name))
        by_name[name] = suffix
    return by_name


def file_names(systems: Sequence[str]) -> list[str]:
    return [f"results_summary/result_for_rank{suffix}" for suffix in suffixes(systems).values()]


def rank_files(results: Results) -> dict[str, str]:
    """One file for each system. A section whose figures were not measured says so."""
    names = [row.system.name for row in results.comparisons[0].rows[1:]]
    files = {}
    for position, file_name in enumerate(file_names(names), 1):
        rows = [
            (comparison, comparison.rows[index], label)
            for comparison in results.comparisons
            for index, label in ((0, "original"), (position, "anon"))
        ]
        time = f"---- Time: {results.provenance.finished} ----\n"
        sections = [
            *(f"WARNING: {warning}\n" for warning in results.warnings),
            "".join(f"NOTE: {' '.join(note.split())}\n" for note in _notes(results, rows)),
            time,
            _section("SER", [line for each in rows for line in _emotion(*each)]),
            _section("ASV_eval", [line for each in rows[::2] for line in _privacy(*each)]),
            _section("ASR", [line for each in rows for line in _words(*each)]),
            time,
            _section("ASV_eval^anon", [line for each in rows[1::2] for line in _privacy(*each)]),
        ]
        files[file_name] = "\n".join(sections)
    return files


def _notes(results: Results, rows: Sequence[tuple[Comparison, Row, str]]) -> Iterator[str]:
    """Name the model behind each section, since it may not be the one that the challenge uses."""
    for comparison, row, label in rows:
        section = "ASV_eval" if label == "original" else "ASV_eval^anon"
        for sex, eer in _eers(row, label).items():
            attacker = f"anonkit's attacker '{eer.detail}', not VoicePrivacy's"
            if eer.measure.key.startswith("eer.voiceprivacy."):
                attacker = f"'{eer.detail}', trained by anonkit after VoicePrivacy's recipe"
            yield f"{section}, {comparison.dataset}, gender {sex}: {attacker}."
        if label == "anon" and (lowest := row.estimate("eer")):
            yield f"Lowest EER on {comparison.dataset}: {lowest.value:.3f} ({lowest.detail})."
    sections = {"emotion": "SER", "words": "ASR"}
    for evaluator in results.provenance.evaluators:
        if evaluator.name in sections:
            judges = ", ".join(judge.name for judge in evaluator.judges)
            yield f"{sections[evaluator.name]} model: {judges}."


def _dataset(comparison: Comparison) -> Line:
    name = "_".join(comparison.dataset.split())
    dataset, _, split = name.rpartition("_")
    return {"dataset": dataset, "split": split} if dataset else {"dataset": name, "split": "all"}


def _emotion(comparison: Comparison, row: Row, label: str) -> Iterator[Line]:
    if uar := row.estimate("uar"):
        recalls = {
            f"ACC_{each.measure.label}": f"{each.value:.3f}"
            for each in row.estimates
            if each.measure.key.startswith("recall.")
        }
        yield _dataset(comparison) | {"ser": label, "UAR": f"{uar.value:.3f}"} | recalls


def _words(comparison: Comparison, row: Row, label: str) -> Iterator[Line]:
    if wer := row.estimate("wer"):
        yield _dataset(comparison) | {"asr": label, "WER": f"{wer.value:.3f}"}


def _privacy(comparison: Comparison, row: Row, label: str) -> Iterator[Line]:
    for sex, eer in _eers(row, label).items():
        setting = {"gender": sex, "enrollment": label, "trial": label}
        yield _dataset(comparison) | setting | {"EER": f"{eer.value:.3f}"}


def _eers(row: Row, label: str) -> dict[str, Estimate]:
    """Return VoicePrivacy's attacker by sex if it ran, or else our best with the same knowledge."""
    attack = "ignorant" if label == "original" else "semi-informed"
    return {
        sex: eer
        for sex in ("f", "m", "unknown")
        if (eer := row.estimate(f"eer.voiceprivacy.{sex}") or row.estimate(f"eer.{attack}.{sex}"))
    }


def _section(name: str, lines: list[Line]) -> str:
    columns = list(dict.fromkeys(column for line in lines for column in line))
    grid = [["", *columns]]
    grid += [[str(n), *(line.get(c, "NaN") for c in columns)] for n, line in enumerate(lines)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    body = "\n".join("  ".join(map(str.rjust, cells, widths)) for cells in grid)
    return f"---- {name} results ----\n{body if lines else 'not run'}\n"
