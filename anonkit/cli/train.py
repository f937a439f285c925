"""`anonkit train`."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from anonkit.errors import AnonkitError


def train(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A trainer from `anonkit list`.")],
    data: Annotated[
        list[Path],
        typer.Option(help="A Kaldi directory, or a folder of speakers' folders. May be repeated."),
    ],
    recipe: Annotated[str, typer.Option(help="A built-in recipe, or a YAML file.")] = "compact",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The run's folder. Default: runs/NAME-RECIPE."),
    ] = None,
    init: Annotated[
        Path | None, typer.Option(help="Weights to start from, as the recipe's start_from.")
    ] = None,
    device: Annotated[Literal["cpu", "cuda"], typer.Option(help="Where to train.")] = "cpu",
) -> None:
    """Train weights, or resume a run, and print where they are."""
    from anonkit.corpus import Corpus, read_corpus
    from anonkit.registry import plugins
    from anonkit.utils.options import read_options

    trainer = plugins().find("trainer", name)
    path = _recipe_path(recipe, trainer.recipes)
    options = read_options(trainer.options_class, path)
    if init:
        if "start_from" not in type(options).model_fields:
            raise AnonkitError(f"{name}: the recipe {recipe} cannot start from other weights")
        options = options.model_copy(update={"start_from": init})
    corpus = Corpus.merge(read_corpus(folder) for folder in data)
    folder = output or Path("runs", f"{name}-{path.stem}")
    folder.mkdir(parents=True, exist_ok=True)
    weights = trainer(options).train(corpus, folder, device)
    if os.environ.get("RANK", "0") == "0":  # With several processes, only rank 0 prints.
        typer.echo(weights)


def _recipe_path(recipe: str, built_in: Path) -> Path:
    named = {path.stem: path for path in sorted(built_in.glob("*.yaml"))}
    if recipe in named:
        return named[recipe]
    if not Path(recipe).exists():
        raise AnonkitError(f"{recipe}: no such file, nor a built-in recipe ({', '.join(named)})")
    return Path(recipe)
