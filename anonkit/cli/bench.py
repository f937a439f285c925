"""`anonkit bench`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from anonkit.cli.output import note, progress_bar
from anonkit.cli.run import Jobs, Ray
from anonkit.utils.files import numbered_names


def bench(
    context: typer.Context,
    data: Annotated[
        Path | None,
        typer.Option(
            help="Kaldi directories, LibriSpeech, CREMA-D, RAVDESS, IEMOCAP, a folder of speakers' "
            "folders, or a CSV manifest. With none, a bundled corpus of synthetic voices."
        ),
    ] = None,
    train_data: Annotated[
        Path | None, typer.Option(help="Other speakers' speech for attackers to learn from.")
    ] = None,
    emotion_data: Annotated[Path | None, typer.Option(help="Speech with emotion labels.")] = None,
    config: Annotated[
        str | None,
        typer.Option(
            help="A YAML file, or quick, standard or vpc2024. Else standard, or quick for the demo."
        ),
    ] = None,
    system: Annotated[
        list[str] | None,
        typer.Option(
            "--system",
            "-s",
            help="In place of the protocol's systems: mcadams, 'diffanon w_pro=0,1', or a folder "
            "of anonymized audio. May be repeated.",
        ),
    ] = None,
    change: Annotated[
        list[str] | None,
        typer.Option(
            "--set", help="Change the protocol: words.judge=whisper, quality=off. May be repeated."
        ),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The reports' folder. Else a new name.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(help="Also write the anonymized sets here, for VoicePrivacy.")
    ] = None,
    players: Annotated[
        bool, typer.Option("--players", help="Put audio, original voices included, in the page.")
    ] = False,
    cache: Annotated[
        Path | None, typer.Option(envvar="ANONKIT_CACHE", help="Else your user's cache folder.")
    ] = None,
    key_file: Annotated[
        Path | None,
        typer.Option(help="A file with a secret that makes voices repeatable; or set ANONKIT_KEY."),
    ] = None,
    jobs: Jobs = None,
    ray: Ray = None,
    device: Annotated[Literal["cpu", "cuda"], typer.Option(help="Where the judges run.")] = "cpu",
) -> None:
    """Compare methods on privacy and utility, and write reports."""
    from platformdirs import user_cache_path

    from anonkit.batch.cluster import connect
    from anonkit.bench.cache import Cache
    from anonkit.bench.context import BenchContext
    from anonkit.bench.export import Export, examples
    from anonkit.bench.protocol import load_protocol, override, parse_system
    from anonkit.bench.reports import write_reports
    from anonkit.bench.reports.terminal import print_results
    from anonkit.bench.runner import Benchmark
    from anonkit.pipeline.voices import read_key
    from anonkit.utils.parallel import default_workers

    systems = tuple(map(parse_system, system or []))
    given = dict(data=data, train_data=train_data, emotion_data=emotion_data, systems=systems)  # noqa: C408
    protocol = load_protocol(config or ("standard" if data else "quick"))
    protocol = protocol.model_copy(update={name: value for name, value in given.items() if value})
    protocol = override(protocol, change or [])
    store = Cache(cache or user_cache_path("anonkit") / "bench")
    cluster = None if ray is None else context.with_resource(connect(ray, jobs))
    workshop = BenchContext(store, jobs or default_workers(), progress_bar, note, cluster)
    benchmark = Benchmark(protocol, workshop, read_key(key_file) if key_file else None, device)
    exporter = Export(benchmark, export) if export else None
    folder = output or _unused_folder()
    folder.mkdir(parents=True, exist_ok=True)
    for warning in benchmark.warnings:
        note(f"warning: {warning}")

    results = benchmark.run()
    audible = players or benchmark.data[0].is_demo
    try:
        write_reports(results, folder, examples(benchmark) if audible else ())
    finally:
        # Second, because a closed pipe, as after `| head`, ends the process.
        print_results(results)
    if exporter:
        exporter.write()
    typer.echo(f"\nReports: {typer.format_filename(folder / 'report.html')}, and others beside it")


def _unused_folder() -> Path:
    names = numbered_names("bench-results")
    return next(p for p in names if not p.exists() or (p.is_dir() and not any(p.iterdir())))
