"""Results in the layout of VoicePrivacy's `result_for_rank` files."""

import re
from collections.abc import Iterator, Sequence

from anonkit.bench.results import Comparison, Results, Row

Line = dict[str, str]


def suffixes(names: Sequence[str]) -> dict[str, str]:
    """Give each system a suffix. Only its first character is `_`, so that none ends another."""
    chosen: dict[str, str] = {}
    for name in names:
        suffix = "_" + re.sub(r"[^a-z0-9.]+", "-", name.lower()).strip("-.")
        while suffix == "_" or suffix in chosen.values():
            suffix += str(len(chosen))
        chosen[name] = suffix
    return chosen


def rank_files(results: Results) -> dict[str, str]:
    """One file for each system. A section whose figures were not measured says so."""
    names = [row.system.name for row in results.comparisons[0].rows[1:]]
    files = {}
    for position, suffix in enumerate(suffixes(names).values(), 1):
        both = [
            (comparison, comparison.rows[index], label)
            for comparison in results.comparisons
            for index, label in ((0, "original"), (position, "anon"))
        ]
        time = f"---- Time: {results.provenance.finished} ----\n"
        sections = [
            *(f"WARNING: {warning}\n" for warning in results.warnings),
            time,
            _section("SER", [line for each in both for line in _emotion(*each)]),
            _section("ASV_eval", [line for each in both[::2] for line in _privacy(*each)]),
            _section("ASR", [line for each in both for line in _words(*each)]),
            time,
            _section("ASV_eval^anon", [line for each in both[1::2] for line in _privacy(*each)]),
        ]
        files[f"result_for_rank{suffix}"] = "\n".join(sections)
    return files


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
    attack = "ignorant" if label == "original" else "semi-informed"
    for sex in ("f", "m", "unknown"):
        if eer := row.estimate(f"eer.{attack}.{sex}"):
            setting = {"gender": sex, "enrollment": label, "trial": label}
            yield _dataset(comparison) | setting | {"EER": f"{eer.value:.3f}"}


def _section(name: str, lines: list[Line]) -> str:
    columns = list(dict.fromkeys(column for line in lines for column in line))
    grid = [["", *columns]]
    grid += [[str(n), *(line.get(c, "NaN") for c in columns)] for n, line in enumerate(lines)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    body = "\n".join("  ".join(map(str.rjust, cells, widths)) for cells in grid)
    return f"---- {name} results ----\n{body if lines else 'not run'}\n"
