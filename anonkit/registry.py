"""Finding plugins: modules named by entry points in the group `anonkit`."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, overload

import pluggy

from anonkit.defaults import MODELS
from anonkit.errors import AnonkitError, ModelUnavailable, describe

if TYPE_CHECKING:
    from anonkit.interfaces import (
        Anonymizer,
        Diarizer,
        Recognizer,
        SpeakerEmbedder,
        Trainer,
        VoiceActivityDetector,
    )

hookimpl = pluggy.HookimplMarker("anonkit")
hookspec = pluggy.HookspecMarker("anonkit")

KINDS = {
    "method": "anonkit_anonymizers",
    "evaluator": "anonkit_evaluators",
    "trainer": "anonkit_trainers",
    "vad": "anonkit_vads",
    "embedder": "anonkit_embedders",
    "recognizer": "anonkit_recognizers",
    "diarizer": "anonkit_diarizers",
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
    def anonkit_vads(self) -> list[type[VoiceActivityDetector[Any]]]:
        """Return `VoiceActivityDetector` subclasses."""
        raise NotImplementedError

    @hookspec
    def anonkit_embedders(self) -> list[type[SpeakerEmbedder[Any]]]:
        """Return `SpeakerEmbedder` subclasses."""
        raise NotImplementedError

    @hookspec
    def anonkit_recognizers(self) -> list[type[Recognizer[Any]]]:
        """Return `Recognizer` subclasses."""
        raise NotImplementedError

    @hookspec
    def anonkit_diarizers(self) -> list[type[Diarizer[Any]]]:
        """Return `Diarizer` subclasses."""
        raise NotImplementedError


@dataclass
class Registry:
    """Classes by kind and name, and the reason for each plugin that could not be loaded."""

    classes: dict[str, dict[str, type[Any]]] = field(
        default_factory=lambda: {kind: {} for kind in KINDS}
    )
    failures: dict[str, str] = field(default_factory=dict)
    _owners: dict[tuple[str, str], str] = field(default_factory=dict)
    _clashes: dict[tuple[str, str], str] = field(default_factory=dict)

    def add(self, plugin: object, package: str = "another plugin") -> None:
        """Take all the classes that a plugin offers or, if it raises, none."""
        manager = pluggy.PluginManager("anonkit")
        manager.add_hookspecs(Hooks)
        manager.register(plugin)
        manager.check_pending()
        offered: dict[tuple[str, str], type[Any]] = {}
        for kind, hook in KINDS.items():
            for cls in chain.from_iterable(getattr(manager.hook, hook)()):
                for needed in ("name", "options_class"):
                    if not hasattr(cls, needed):
                        raise AnonkitError(f"the {kind} {cls.__name__} has no {needed}")
                if offered.setdefault(key := (kind, cls.name), cls) is not cls:
                    raise AnonkitError(f"it has two {kind}s named '{cls.name}'")
                if owner := self._owners.get(key):
                    self._clashes[key] = (
                        f"{package} also has a {kind} named '{cls.name}'; using that of {owner}"
                    )
                    raise AnonkitError(
                        f"{owner} already has a {kind} named '{cls.name}'; "
                        f"rename the one in {package}, or uninstall it"
                    )
        if not offered:
            raise AnonkitError("it offers nothing; is its hook marked with @anonkit.hookimpl?")
        for (kind, name), cls in offered.items():
            self.classes[kind][name], self._owners[kind, name] = cls, package

    def find(self, kind: str, name: str) -> type[Any]:
        """Return the class of that kind and name."""
        if clash := self._clashes.get((kind, name)):
            warnings.warn(clash, stacklevel=1)
        if name in self.classes[kind]:
            return self.classes[kind][name]
        if name in self.failures:
            raise AnonkitError(f"the plugin '{name}' failed to load: {self.failures[name]}")
        known = ", ".join(sorted(self.classes[kind])) or "none"
        failed = "".join(f"; '{each}' failed to load: {why}" for each, why in self.failures.items())
        raise AnonkitError(f"unknown {kind} '{name}'; installed: {known}{failed}")


@cache
def plugins() -> Registry:
    """Load every installed plugin, once. anonkit's own come first, so none can be displaced."""
    registry = Registry()
    entries = entry_points(group="anonkit")
    for entry in sorted(entries, key=lambda e: (not e.dist or e.dist.name != "anonkit", e.name)):
        try:
            registry.add(entry.load(), entry.dist.name if entry.dist else entry.name)
        except (Exception, SystemExit) as error:
            registry.failures[entry.name] = describe(error)
    return registry


@overload
def load_model(
    kind: Literal["vad"], name: str | None = None, device: str = "cpu", **options: object
) -> VoiceActivityDetector[Any]: ...
@overload
def load_model(
    kind: Literal["embedder"], name: str | None = None, device: str = "cpu", **options: object
) -> SpeakerEmbedder[Any]: ...
@overload
def load_model(
    kind: Literal["recognizer"], name: str | None = None, device: str = "cpu", **options: object
) -> Recognizer[Any]: ...
@overload
def load_model(
    kind: Literal["diarizer"], name: str | None = None, device: str = "cpu", **options: object
) -> Diarizer[Any]: ...
def load_model(kind: str, name: str | None = None, device: str = "cpu", **options: object) -> Any:
    """Load a `vad`, `embedder`, `recognizer` or `diarizer`.

    `name` is a model's name, `NAME:SOURCE`, or a file that a model claims by its suffix. A named
    model is required. Without a name, a default that cannot be downloaded gives way to the next,
    and the model's `warnings` say so.
    """
    from anonkit.utils.options import validate

    if kind not in MODELS:
        raise AnonkitError(f"unknown kind of model '{kind}'; use {', '.join(MODELS)}")
    if name is None:
        return _load_default(kind, device, options)
    classes = plugins().classes[kind]
    prefix, colon, source = name.partition(":")
    if colon and prefix in classes:
        name, options = prefix, {**options, "source": source}
    elif owners := [key for key, cls in classes.items() if name.lower().endswith(cls.suffixes)]:
        name, options = owners[0], {**options, "source": name}
    cls = plugins().find(kind, name)
    return cls(validate(cls.options_class, options, f"{kind} {name}"), device)


def _load_default(kind: Any, device: str, options: dict[str, object]) -> Any:
    preferred, fallback = MODELS[kind]
    try:
        return load_model(kind, preferred, device, **options)
    except ModelUnavailable as error:
        if fallback is None:
            raise
        model = load_model(kind, fallback, device, **options)
        model.warnings.append(
            f"The default {kind}, {preferred}, did not run: {error}. "
            f"The {model.label} model took its place, and is less accurate."
        )
        return model
