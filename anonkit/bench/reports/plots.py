"""The HTML report's plots, as SVG."""

import io
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from anonkit.bench.design import grouped
from anonkit.bench.results import Comparison, Estimate, Row
from anonkit.evaluation import SUMMARY, Series
from anonkit.utils.options import shorten

_PRIVACY = "eer"
_MAX_LABEL = 40
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7b3294")
_MARKERS = "osD^vP"
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "anonkit",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
}


@dataclass(frozen=True)
class Plot:
    title: str
    svg: bytes


def draw_plots(comparison: Comparison) -> list[Plot]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # The browser's fonts draw the text.
        rows = comparison.rows
        return [*_trade_offs(rows), *_sweeps(rows), *_series(rows)]


def _trade_offs(rows: Sequence[Row]) -> Iterator[Plot]:
    keys = [key for key in _summary_keys(rows) if key != _PRIVACY]
    if not keys or _PRIVACY not in _summary_keys(rows):
        return
    figure, panels = _panels(len(keys))
    for key, axes in zip(keys, panels, strict=True):
        for number, row in enumerate(rows):
            if (x := row.estimate(_PRIVACY)) and (y := row.estimate(key)):
                colour, marker = _style(number)
                axes.errorbar(
                    x.value,
                    y.value,
                    error_bars([y]),
                    error_bars([x]),
                    marker,
                    color=colour,
                    elinewidth=0.8,
                )
                axes.set(xlabel=_axis(x), ylabel=_axis(y))
    _system_legend(figure, rows)
    yield _to_svg("Privacy against utility", figure)


def _sweeps(rows: Sequence[Row]) -> Iterator[Plot]:
    """A curve for each swept number, with a line for each setting of the other options."""
    pairs = [(row, option) for row in rows for option in row.system.swept]
    for (method, option), group in grouped(pairs, lambda p: (p[0].system.method, p[1])).items():
        points = [
            (value, row)
            for row, _ in group
            if isinstance(value := row.system.options.get(option), int | float)
        ]
        keys = _summary_keys([row for _, row in points])
        if len({value for value, _ in points}) < 2 or not keys:
            continue
        points.sort(key=lambda point: point[0])
        lines = grouped(points, lambda p: _other_options(p[1], option))  # noqa: B023
        figure, panels = _panels(len(keys))
        for key, axes in zip(keys, panels, strict=True):
            for number, line in enumerate(lines.values(), 1):
                found = [(value, e) for value, row in line if (e := row.estimate(key))]
                xs, ys = [value for value, _ in found], [e for _, e in found]
                colour, marker = _style(number)
                axes.errorbar(
                    xs, [y.value for y in ys], error_bars(ys), fmt=f"{marker}-", color=colour
                )
                axes.set(xlabel=option, ylabel=_axis(ys[0]) if ys else "", xticks=xs)
        if len(lines) > 1:
            _legend(figure, {n: line[0][1].system.name for n, line in enumerate(lines.values(), 1)})
        yield _to_svg(f"{method} as {option} varies", figure)


def _series(rows: Sequence[Row]) -> Iterator[Plot]:
    """Systems share a panel if each has one line, and get a panel each otherwise."""
    every = [(number, series) for number, row in enumerate(rows) for series in row.series]
    for title, group in grouped(every, lambda pair: pair[1].title).items():
        by_row = grouped(group, lambda pair: pair[0])
        if len(by_row) == len(group):
            figure, (axes,) = _panels(1, height=3.4)
            for number, series in group:
                _line(axes, series, number, dots=True)
            _system_legend(figure, rows)
        else:
            figure, panels = _panels(len(by_row))
            for (number, lines), axes in zip(by_row.items(), panels, strict=True):
                axes.set_title(shorten(rows[number].system.name, _MAX_LABEL))
                for index, (_, series) in enumerate(lines, 1):
                    _line(axes, series, index, dots=False)
                    axes.fill_between(series.x, series.y, color=_style(index)[0], alpha=0.15)
            _legend(figure, {index: s.label for index, (_, s) in enumerate(lines, 1)})
        yield _to_svg(title, figure)


def _line(axes: Axes, series: Series, number: int, *, dots: bool) -> None:
    colour, marker = _style(number)
    axes.plot(series.x, series.y, color=colour, marker=marker if dots else "")
    axes.set(xlabel=series.x_label, ylabel=series.y_label)


def _other_options(row: Row, option: str) -> str:
    return repr({key: value for key, value in row.system.options.items() if key != option})


def _summary_keys(rows: Sequence[Row]) -> list[str]:
    measures = (each.measure for row in rows for each in row.estimates)
    return list(dict.fromkeys(measure.key for measure in measures if measure.table == SUMMARY))


def _axis(estimate: Estimate) -> str:
    return f"{estimate.measure.label} ({estimate.measure.better} is better)"


def error_bars(estimates: Sequence[Estimate]) -> list[list[float]]:
    return [[e.value - e.low for e in estimates], [e.high - e.value for e in estimates]]


def _style(number: int) -> tuple[str, str]:
    """Number 0, the original, is grey."""
    colour = _COLOURS[(number - 1) % len(_COLOURS)] if number else "#555555"
    return colour, _MARKERS[number % len(_MARKERS)]


def _panels(count: int, height: float = 2.9) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 else min(count, 3)
    lines = -(-count // columns)
    figure = Figure((10, height * lines + 0.3), layout="constrained")
    return figure, [figure.add_subplot(lines, columns, index + 1) for index in range(count)]


def _system_legend(figure: Figure, rows: Sequence[Row]) -> None:
    _legend(figure, {number: row.system.name for number, row in enumerate(rows)})


def _legend(figure: Figure, labels: dict[int, str]) -> None:
    handles = [Line2D([], [], color=_style(n)[0], marker=_style(n)[1]) for n in labels]
    names = [shorten(label, _MAX_LABEL) for label in labels.values()]
    figure.legend(handles, names, loc="outside upper center", ncols=6, frameon=False)


def _to_svg(title: str, figure: Figure) -> Plot:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Plot(title, svg.getvalue())
