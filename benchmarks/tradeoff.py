"""Plot emotion against one-voice privacy, with a curve along each method's dial.

    python benchmarks/tradeoff.py docs/tradeoff.svg STANDARD/results.json DIAL/results.json

STANDARD is from `anonkit bench`. DIAL adds points to EASY's curve, from easy/rebuild.py on all or
part of that speech. Both are read at the same attacker: the first speaker model, centred.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from anonkit import BenchmarkResults
from anonkit.bench.reports.plots import error_bars
from anonkit.bench.results import Estimate, Row


def rows(path: Path) -> tuple[Row, ...]:
    return BenchmarkResults.load(path).comparisons[0].rows


def privacy(row: Row) -> Estimate:
    attack = "one-voice" if row.system.kind == "method" else "lazy-informed"
    return next(e for e in row.estimates if attack in e.measure.table and "cent" in e.measure.label)


def emotion(row: Row, original: Row) -> Estimate:
    """As a percentage of the original's, since the judge is weaker when it has less speech."""
    uar, scale = row.estimate("uar"), 100 / original.estimate("uar").value
    return uar.model_copy(update={k: scale * getattr(uar, k) for k in ("value", "low", "high")})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for name in ("plot", "standard", "dial"):
        parser.add_argument(name, type=Path)
    settings = parser.parse_args()
    curves = defaultdict(list)
    for original, *systems in (rows(settings.standard), rows(settings.dial)):
        for row in systems:
            method, _, setting = row.system.name.partition(" ")
            curves[method].append((privacy(row), emotion(row, original), setting))

    figure = Figure((7, 4.2), layout="constrained")
    axes = figure.add_subplot(xlim=(-1, 53), ylim=(20, 100))
    axes.set_xlabel("Privacy: CAM++ EER %, all speech in one voice (50 is guessing)")
    axes.set_ylabel("Emotion: UAR, as % of the original's")
    axes.spines[["top", "right"]].set_visible(False)
    for (method, points), marker in zip(curves.items(), "oDvs^P*", strict=False):
        xs, ys, _ = map(list, zip(*sorted(points, key=lambda p: p[0].value), strict=True))
        values = [[e.value for e in each] for each in (xs, ys)]
        axes.errorbar(
            *values, error_bars(ys), error_bars(xs), f"{marker}-", elinewidth=0.5, label=method
        )
        for x, y, setting in points:
            axes.annotate(setting, (x.value, y.value), (5, 4), textcoords="offset points", size=7)
    axes.legend(frameon=False, loc="lower left")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "anonkit"}):
        figure.savefig(settings.plot, metadata={"Date": None})


if __name__ == "__main__":
    main()
