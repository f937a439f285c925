"""The `anonkit` command."""

import os
import signal
import sys
import warnings
from typing import Annotated

import typer

from anonkit.cli.bench import bench
from anonkit.cli.check import check
from anonkit.cli.configs import configs
from anonkit.cli.data import data
from anonkit.cli.diarize import diarize
from anonkit.cli.list import list_plugins
from anonkit.cli.live import live
from anonkit.cli.method_flags import MethodCommand
from anonkit.cli.new_plugin import new_plugin
from anonkit.cli.output import complain
from anonkit.cli.run import run
from anonkit.cli.train import train
from anonkit.errors import AnonkitError, describe

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command(cls=MethodCommand)(run)
app.command(cls=MethodCommand)(live)
app.command()(check)
app.command()(diarize)
app.command()(bench)
app.command()(data)
app.command()(configs)
app.command("list")(list_plugins)
app.command()(new_plugin)
app.command()(train)


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Hide who is speaking, keep the words and the emotion."""
    if version:
        from importlib import metadata

        typer.echo(f"anonkit {metadata.version('anonkit')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def invoke(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status. A user error prints one line."""
    try:
        return int(app(arguments, prog_name="anonkit", standalone_mode=False) or 0)
    except typer.TyperException as error:
        complain(error.format_message())
        return error.exit_code
    except (AnonkitError, OSError) as error:
        complain(describe(error))
        return 1


def main() -> None:
    # torch keeps a compiled kernel for each clip length, so memory would grow with the recording.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "32")
    # SIGTERM unwinds the stack like Ctrl-C, which removes unfinished files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    sys.exit(invoke())
