"""`anonkit.benchmark`, and the results that it returns."""

import io
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Self

from platformdirs import user_cache_path
from pydantic import PrivateAttr, ValidationError

from anonkit.batch.cluster import connect
from anonkit.bench.cache import Cache
from anonkit.bench.context import BenchContext, no_log, no_progress
from anonkit.bench.export import Export, examples
from anonkit.bench.protocol import load_protocol, override, parse_system
from anonkit.bench.reports import documents, latex, page, terminal
from anonkit.bench.reports.folder import check_folder, write_reports
from anonkit.bench.results import Estimate, Results
from anonkit.bench.runner import BenchmarkRunner
from anonkit.corpus.download import ProgressBar
from anonkit.errors import AnonkitError
from anonkit.utils.files import read_text
from anonkit.utils.options import shorten
from anonkit.utils.parallel import default_workers

SystemLike = str | Path | Mapping[str, object]


class BenchmarkResults(Results):
    """Every figure of a benchmark. It shows as tables when printed, and in a notebook."""

    _examples: Sequence[page.Example] = PrivateAttr(default=())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a results.json, or the one in a folder of reports."""
        path = Path(path, "results.json") if Path(path).is_dir() else Path(path)
        try:
            return cls.model_validate_json(read_text(path))
        except ValidationError as error:
            first = error.errors()[0]
            cause = shorten(" ".join([*map(str, first["loc"]), first["msg"]]))
            raise AnonkitError(f"{path}: not benchmark results of format 1 ({cause})") from None

    def estimate(self, system: str, measure: str, dataset: str | None = None) -> Estimate:
        """Return one figure, such as `eer` or `wer`. Name the dataset if there are several."""
        datasets = {comparison.dataset: comparison for comparison in self.comparisons}
        if dataset is None and len(datasets) == 1:
            (dataset,) = datasets
        rows = {row.system.name: row for row in _choose(datasets, dataset, "dataset").rows}
        row = _choose(rows, system, "system")
        for gap in row.gaps:
            if gap.measure.key == measure:
                outcome = "failed" if gap.failed else "was not run"
                raise AnonkitError(f"{measure} {outcome} for {system}: {gap.reason}")
        found: Estimate = _choose({e.measure.key: e for e in row.estimates}, measure, "measure")
        return found

    def records(self) -> list[dict[str, Any]]:
        """Return the rows of results.csv, as `pandas.DataFrame` takes them."""
        return documents.records(self)

    def to_latex(self) -> str:
        """Return the text of results.tex."""
        return latex.render_latex(self)

    def write(self, folder: str | Path, *, force: bool = False) -> None:
        """Write every report. Without `force`, replace only unedited reports of anonkit's."""
        write_reports(self, Path(folder), self._examples, force)

    def __str__(self) -> str:
        terminal.print_results(self, text := io.StringIO())
        return text.getvalue()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return page.render_notebook(self)


def benchmark(
    systems: SystemLike | Iterable[SystemLike] = (),
    data: str | Path | None = None,
    *,
    train_data: str | Path | None = None,
    emotion_data: str | Path | Iterable[str | Path] | None = None,
    config: str | Path | None = None,
    overrides: Mapping[str, object] | Sequence[str] = (),
    output: str | Path | None = None,
    export: str | Path | None = None,
    players: bool = False,
    force: bool = False,
    cache: str | Path | None = None,
    key: str | Path | None = None,
    workers: int | None = None,
    ray: str | None = None,
    device: str = "cpu",
    log: Callable[[str], None] = no_log,
    progress: ProgressBar = no_progress,
) -> BenchmarkResults:
    """Compare systems on privacy and utility, as `anonkit bench` does.

    A system is a string as for `--system`, a folder, or a dict as in a protocol. `overrides` are
    those of `--set`, as strings or as a dict. Reports are written only if there is an `output`.
    `key` is a secret, or the `Path` of a file that holds one.
    `log` receives a line for each step, and `progress(label, total)` makes a progress bar.
    """
    if workers is not None and workers < 1:
        raise AnonkitError(f"workers must be at least 1, not {workers}")
    if "-" in map(str, (output, export)):
        raise AnonkitError("reports and exports are folders, and cannot go to standard output")
    paths = {"data": data, "train_data": train_data}
    changes: dict[str, object] = {name: Path(path) for name, path in paths.items() if path}
    if emotion_data:
        corpora = [emotion_data] if isinstance(emotion_data, str | Path) else emotion_data
        changes["emotion_data"] = tuple(map(Path, corpora))
    listed = [systems] if isinstance(systems, str | Path | Mapping) else list(systems)
    if listed:
        changes["systems"] = tuple(map(parse_system, listed))
    protocol = load_protocol(config or ("standard" if data else "quick")).model_copy(update=changes)
    protocol = override(protocol, [overrides] if isinstance(overrides, str) else overrides)
    cache = cache or os.environ.get("ANONKIT_CACHE") or user_cache_path("anonkit") / "bench"

    with nullcontext() if ray is None else connect(ray, workers) as cluster:
        workers = workers or default_workers()
        context = BenchContext(Cache(Path(cache)), workers, progress, log, cluster)
        runner = BenchmarkRunner(protocol, context, key, device)
        if output:
            check_folder(Path(output), [system.info.name for system in runner.systems[1:]], force)
        exporter = Export(runner, Path(export)) if export else None
        for warning in runner.warnings:
            log(f"warning: {warning}")
        results = BenchmarkResults(**dict(runner.run()))
        if players or runner.data[0].is_demo:
            results._examples = examples(runner)
        if output:
            results.write(output, force=force)
        if exporter:
            exporter.write()
    return results


def _choose(choices: Mapping[str, Any], name: str | None, kind: str) -> Any:
    if name is None or name not in choices:
        raise AnonkitError(f"unknown {kind} {name!r}; choose from {', '.join(choices)}")
    return choices[name]
