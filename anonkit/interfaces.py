"""What a plugin implements."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, Generic, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict

from anonkit.errors import AnonkitError

if TYPE_CHECKING:
    from pathlib import Path

    import numpy as np
    from numpy.typing import NDArray

    from anonkit.corpus import Corpus

Samples: TypeAlias = "NDArray[np.float32]"
"""One channel of audio, nominally between -1 and 1."""

INTERFACE = 1
"""Rises with any change to the classes or the hooks that would break an existing plugin."""


def require_interface(version: int) -> None:
    """Say which interface a plugin was written for, before it defines anything."""
    if version != INTERFACE:
        outdated = "anonkit" if version > INTERFACE else "the plugin"
        raise AnonkitError(
            f"it was written for plugin interface {version}, but this anonkit has interface "
            f"{INTERFACE}; upgrade {outdated}"
        )


class Options(BaseModel):
    """Settings of a plugin: the single source of its flags, YAML keys, validation and help."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


OptionsT = TypeVar("OptionsT", bound=Options)


class Anonymizer(ABC, Generic[OptionsT]):
    """A way to replace a voice.

    The first line of a subclass's docstring describes it in help. Load models in `__init__` and
    import heavy libraries there too, so that listing the method costs nothing.
    """

    name: ClassVar[str]
    options_class: ClassVar[type[Options]] = Options
    sample_rate: ClassVar[int] = 16000
    longest_clip: ClassVar[float] = 20.0
    """Seconds. Longer recordings are cut in pauses and arrive as several clips."""
    encoders: tuple[str, ...] = ()
    """Hub ids of the pretrained models inside. The benchmark flags a judge that shares one."""

    def __init__(self, options: OptionsT) -> None:
        self.options = options

    @property
    def version(self) -> str:
        """Changes whenever equal options could give other audio, as with new weights."""
        return "1"

    @abstractmethod
    def anonymize(self, samples: Samples, rng: np.random.Generator) -> Samples:
        """Return as many samples as were given, in the pseudo-voice that `rng` picks.

        Clips that must share a voice get generators in the same state, so draw the voice before
        anything whose size depends on the clip. Several threads may call this at once.
        """


class Listener(ABC, Generic[OptionsT]):
    """The models behind `anonkit check` and `anonkit diarize`.

    It hears one channel at 16 kHz, at most 30 seconds at a time, from several threads at once.
    """

    name: ClassVar[str]
    options_class: ClassVar[type[Options]] = Options

    def __init__(self, options: OptionsT) -> None:
        self.options = options
        self.models: dict[str, str] = {}
        """The name of the model for each job, for reports."""
        self.warnings: list[str] = []

    @abstractmethod
    def speech(self, samples: Samples) -> NDArray[np.bool_]:
        """Tell for each sample whether somebody speaks."""

    @abstractmethod
    def voice(self, samples: Samples) -> NDArray[np.float32]:
        """Return a vector whose cosine with another is higher for the same speaker."""

    @abstractmethod
    def words(self, samples: Samples) -> list[str] | None:
        """Return the words that are said, or None if there is no recognizer."""


class Trainer(ABC, Generic[OptionsT]):
    """A way to make a weights file. Its options are the keys of a YAML recipe."""

    name: ClassVar[str]
    options_class: ClassVar[type[Options]]
    recipes: ClassVar[Path]
    """The folder that holds the named recipes, `<recipe>.yaml`."""

    def __init__(self, recipe: OptionsT) -> None:
        self.recipe = recipe

    @abstractmethod
    def train(self, corpus: Corpus, folder: Path, device: str) -> Path:
        """Train in `folder`, resuming what is there, and return the weights file."""
