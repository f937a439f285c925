"""`anonkit list`."""

import typer

from anonkit.cli.method_flags import flag_clashes
from anonkit.cli.output import summary

_TITLES = {
    "vad": "Voice activity detectors",
    "embedder": "Speaker embedders",
    "recognizer": "Speech recognizers",
}


def list_plugins(context: typer.Context) -> None:
    """Show the installed methods, evaluators, trainers and models."""
    from anonkit.registry import plugins

    registry = plugins()
    sections = {
        _TITLES.get(kind, f"{kind.capitalize()}s"): {
            name: summary(cls) for name, cls in classes.items()
        }
        for kind, classes in registry.classes.items()
    }
    sections["Flags that clash"] = {
        name: "; ".join(clashes)
        for name, method in registry.classes["method"].items()
        if (clashes := flag_clashes(context.find_root().command, method))
    }
    sections["Plugins that failed to load"] = registry.failures
    print_sections(sections)


def print_sections(sections: dict[str, dict[str, str]]) -> None:
    """Print names and descriptions in two columns, under the title of each section."""
    width = max((len(name) for rows in sections.values() for name in rows), default=0)
    for title, rows in sections.items():
        if rows:
            typer.echo(f"{title}:")
        for name, text in sorted(rows.items()):
            typer.echo(f"  {name:{width}}  {text}".rstrip())
