"""What a plugin implements."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Generic, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict

from anonkit.errors import AnonkitError

if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path

    import numpy as np
    from numpy.typing import NDArray

    from anonkit.annotations.model import Turn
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


class Stream(ABC):
    """A method's state for one live signal at its `sample_rate`. One thread uses it at a time."""

    block: int
    """Samples in each call of `process`."""
    delay: int
    """Samples by which the output lags the input."""

    @abstractmethod
    def process(self, samples: Samples) -> Samples:
        """Return the next `block` samples. Speech arrives, and should leave, near -20 dBFS."""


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
    long_speech_notice: str = ""
    """What many utterances of one speaker mean for privacy. Shown after a long recording."""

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

    def stream(self, rng: np.random.Generator) -> Stream:
        """Start live anonymization, in the voice that `anonymize` would pick with this `rng`."""
        raise AnonkitError(f"the method {self.name} cannot work on live audio")


class Model(ABC, Generic[OptionsT]):
    """What the four kinds of model share. Load one with `anonkit.load_model`.

    A model takes one channel at 16 kHz, and several threads may call it at once. Load weights and
    import heavy libraries in `__init__`, so that listing the model costs nothing.
    """

    name: ClassVar[str]
    options_class: ClassVar[type[Options]] = Options
    """If it has an option `source`, users can set it by naming the model `NAME:SOURCE`."""
    suffixes: ClassVar[tuple[str, ...]] = ()
    """A file name with one of these endings selects this model, and becomes its `source`."""

    def __init__(self, options: OptionsT, device: str = "cpu") -> None:
        self.options = options
        self.device = device
        self.label: str = self.name
        """What reports call the model. It must hold no private path."""
        self.version: str = "1"
        """Changes whenever the output could, as with new weights. Part of every cache key."""
        self.encoder: str | None = None
        """Hub id of the pretrained encoder inside, to flag methods that use the same one."""
        self.warnings: list[str] = []
        """Sentences that the caller shows to the user."""


class VoiceActivityDetector(Model[OptionsT]):
    """Finds speech."""

    @abstractmethod
    def detect(self, samples: Samples) -> NDArray[np.bool_]:
        """Tell for each sample whether somebody speaks."""


class SpeakerEmbedder(Model[OptionsT]):
    """Turns speech into a speaker embedding."""

    @abstractmethod
    def embed(self, samples: Samples) -> NDArray[np.float32]:
        """Return a vector of any norm, whose cosine with another is higher for the same speaker."""

    def features(self, samples: Samples) -> NDArray[np.float32]:
        """Return the vector that the benchmark's trained attackers start from.

        If a layer before the embedding holds more, override this and `project` together.
        """
        return self.embed(samples)

    def project(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """Turn `features`, or rows of them, into what `embed` returns."""
        return features


@dataclass(frozen=True)
class Word:
    """A word as the recognizer spells it, with its times in seconds from the first sample."""

    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Transcript:
    """The words that a recognizer found, in order."""

    words: tuple[Word, ...]
    language: str | None = None
    """The code, such as `en`, of the language that was detected or asked for; else None."""

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


class Recognizer(Model[OptionsT]):
    """Turns speech into words with times."""

    languages: frozenset[str] | None = None
    """Codes, such as `en`, of the languages that it can transcribe. None means not known."""

    @abstractmethod
    def transcribe(self, samples: Samples, language: str | None = None) -> Transcript:
        """Transcribe speech in `language`, which by default is detected if the model can."""

    def detect_language(self, samples: Samples) -> tuple[str, float] | None:
        """Return the likeliest language and its probability, or None if the model cannot tell."""
        return None


class Diarizer(Model[OptionsT]):
    """Finds who speaks when."""

    @abstractmethod
    def diarize(self, blocks: Iterable[Samples], speakers: int | None = None) -> list[Turn]:
        """Return turns in order of their start. They may overlap.

        `blocks` are consecutive parts of one recording, of any size, and can be read only once.
        `speakers` is their number, if the user knows it.
        """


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
