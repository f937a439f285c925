"""Finding plugins: modules named by entry points in the group `anonkit`."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

import pluggy

from anonkit.errors import AnonkitError, describe

if TYPE_CHECKING:
    from anonkit.interfaces import Anonymizer, Listener, Trainer

hookimpl = pluggy.HookimplMarker("anonkit")
hookspec = pluggy.HookspecMarker("anonkit")

KINDS = {
    "method": "anonkit_anonymizers",
    "evaluator": "anonkit_evaluators",
    "trainer": "anonkit_trainers",
    "listener": "anonkit_listeners",
}
"""Each kind of class that a plugin can offer, and the hook that returns it."""


class Hooks:
    """The functions that a plugin module may define and mark with `@anonkit.hookimpl`."""

    @hookspec
    def anonkit_anonymizers(self) -> list[type[Anonymizer[Any]]]:
        """Return `Anonymizer` subclasses."""
        raise NotImplementedError

    @hookspec
    def anonkit_evaluators(self) -> list[type[Any]]:
        """Return `Evaluator` subclasses."""
        raise NotImplementedError

    @hookspec
    def anonkit_trainers(self) -> list[type[Trainer[Any]]]:
        """Return `Trainer` subclasses."""
        raise NotImplementedError

    @hookspec
    def anonkit_listeners(self) -> list[type[Listener[Any]]]:
        """Return `Listener` subclasses."""
        raise NotImplementedError


@dataclass
class Registry:
    """Classes by kind and name, and the reason for each plugin that could not be loaded."""

    classes: dict[str, dict[str, type[Any]]] = field(
        default_factory=lambda: {kind: {} for kind in KINDS}
    )
    failures: dict[str, str] = field(default_factory=dict)

    def add(self, plugin: object) -> None:
        """Take all the classes that a plugin offers or, if it raises, none."""
        manager = pluggy.PluginManager("anonkit")
        manager.add_hookspecs(Hooks)
        manager.register(plugin)
        manager.check_pending()
        offered = [
            (kind, cls.name, cls)
            for kind, hook in KINDS.items()
            for classes in getattr(manager.hook, hook)()
            for cls in classes
        ]
        for kind, name, cls in offered:
            if not hasattr(cls, "options_class"):
                raise AnonkitError(f"the {kind} '{name}' has no options_class")
            if name in self.classes[kind]:
                raise AnonkitError(f"another plugin already has a {kind} named '{name}'")
        for kind, name, cls in offered:
            self.classes[kind][name] = cls

    def find(self, kind: str, name: str) -> type[Any]:
        """Return the class of that kind and name."""
        if name in self.classes[kind]:
            return self.classes[kind][name]
        if name in self.failures:
            raise AnonkitError(f"the plugin '{name}' failed to load: {self.failures[name]}")
        known = ", ".join(sorted(self.classes[kind])) or "none"
        failed = f" (failed to load: {', '.join(self.failures)})" if self.failures else ""
        raise AnonkitError(f"unknown {kind} '{name}'; installed: {known}{failed}")


@cache
def plugins() -> Registry:
    """Load every installed plugin, once. anonkit's own come first, so none can be displaced."""
    registry = Registry()
    entries = entry_points(group="anonkit")
    for entry in sorted(entries, key=lambda e: (not e.dist or e.dist.name != "anonkit", e.name)):
        try:
            registry.add(entry.load())
        except (Exception, SystemExit) as error:
            registry.failures[entry.name] = describe(error)
    return registry
