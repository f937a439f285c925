"""`anonkit list`."""

import typer

from anonkit.cli.method_flags import flag_clashes
from anonkit.cli.output import summary


def list_plugins(context: typer.Context) -> None:
    """Show the installed methods, evaluators and other plugins."""
    from anonkit.registry import plugins

    registry = plugins()
    sections = {
        f"{kind.capitalize()}s": {name: summary(cls) for name, cls in classes.items()}
        for kind, classes in registry.classes.items()
    }
    sections["Flags that clash"] = {
        name: "; ".join(clashes)
        for name, method in registry.classes["method"].items()
        if (clashes := flag_clashes(context.find_root().command, method))
    }
    sections["Plugins that failed to load"] = registry.failures
    width = max((len(name) for rows in sections.values() for name in rows), default=0)
    for title, rows in sections.items():
        if rows:
            typer.echo(f"{title}:")
        for name, text in sorted(rows.items()):
            typer.echo(f"  {name:{width}}  {text}")
