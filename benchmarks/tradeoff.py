"""Plot emotion against privacy for each system of a benchmark.

python benchmarks/tradeoff.py benchmarks/results/standard docs/tradeoff.svg
"""

import argparse
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from anonkit import BenchmarkResults
from anonkit.bench.reports.plots import error_bars


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("results", type=Path)
    parser.add_argument("plot", type=Path)
    settings = parser.parse_args()
    figure = Figure((7.5, 4.2), layout="constrained")
    axes = figure.add_subplot(xlim=(-1, 53), ylim=(20, 100))
    axes.set_xlabel("Privacy: lowest EER % (50 is guessing)")
    axes.set_ylabel("Emotion: UAR % (25 is guessing)")
    axes.spines[["top", "right"]].set_visible(False)
    rows = BenchmarkResults.load(settings.results).comparisons[0].rows
    for row, marker in zip(rows, "oDvs^P*X<>", strict=False):
        x, y = row.estimate("eer"), row.estimate("uar")
        bars = error_bars([y]), error_bars([x])
        axes.errorbar([x.value], [y.value], *bars, marker, elinewidth=0.5, label=row.system.name)
    axes.legend(frameon=False, loc="upper right")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "anonkit"}):
        figure.savefig(settings.plot, metadata={"Date": None})


if __name__ == "__main__":
    main()
