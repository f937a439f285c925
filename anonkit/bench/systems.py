"""The rows of a table: the original speech, a method, or audio that another tool anonymized."""

import os
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from anonkit.audio.encode import write_audio
from anonkit.bench.cache import file_digest, fingerprint
from anonkit.bench.context import BenchContext
from anonkit.bench.datasets import excerpt, inspect
from anonkit.bench.design import grouped
from anonkit.bench.protocol import Protocol, SystemSpec
from anonkit.bench.results import SystemInfo
from anonkit.corpus import Utterance
from anonkit.corpus.folder import read_folder
from anonkit.corpus.split import safe_id
from anonkit.errors import AnonkitError
from anonkit.evaluation import RATE, Array, Clip, Dataset, NotRun, VoicePer
from anonkit.interfaces import Anonymizer
from anonkit.pipeline.pipeline import Pipeline, PipelineConfig
from anonkit.pipeline.voices import KEY_VARIABLE, Scope, Voices
from anonkit.registry import plugins
from anonkit.utils.options import validate

_SCOPES: dict[VoicePer, Scope] = {"utterance": "utterance", "speaker": "speaker", "all": "one"}


class System(ABC):
    info: SystemInfo

    @abstractmethod
    def identity(self, data: Dataset) -> object:
        """Check that the system can be measured on `data`, and return what its audio depends on."""

    @abstractmethod
    def anonymized(
        self, clips: Sequence[Clip], voice_per: VoicePer = "utterance"
    ) -> list[Clip]: ...

    def time(self, clips: Sequence[Clip]) -> Array:
        raise NotRun("only a method that runs here can be timed")


class Original(System):
    info = SystemInfo(name="original", kind="original")

    def identity(self, data: Dataset) -> object:
        return "original"

    def anonymized(self, clips: Sequence[Clip], voice_per: VoicePer = "utterance") -> list[Clip]:
        return list(clips)


class Method(System):
    def __init__(
        self, info: SystemInfo, method: Anonymizer[Any], key: str | None, workshop: BenchContext
    ) -> None:
        self.info, self._workshop = info, workshop
        self._pipelines = {
            per: Pipeline(method, voices=scope, key=key, workers=workshop.workers)
            for per, scope in _SCOPES.items()
        }
        # Like any voice's seed, this depends on the key and does not reveal it. It is only ever
        # hashed into file names, to keep the audio of different keys apart.
        keyed = key is not None or KEY_VARIABLE in os.environ
        self._voices = Voices("one", key).seed("bench cache", "", None) if keyed else None
        self._identity = fingerprint(method.name, method.version, method.options, str(self._voices))

    def identity(self, data: Dataset) -> object:
        return self._identity

    def anonymized(self, clips: Sequence[Clip], voice_per: VoicePer = "utterance") -> list[Clip]:
        """Without a key, no later run can find a shared voice, so such sets are kept whole."""
        if voice_per == "utterance" or self._voices:
            return self._render(clips, voice_per, "")
        members = [(clip.digest, clip.speaker) for clip in clips]

        def render_whole() -> Array:
            self._render(clips, voice_per, batch := secrets.token_hex(8))
            return np.array(batch)

        cache, identity = self._workshop.cache, (self._identity, voice_per, members)
        batch = str(cache.array(identity, render_whole))
        if not all(self._path(clip, voice_per, batch).exists() for clip in clips):
            cache.forget_array(identity)
            batch = str(cache.array(identity, render_whole))
        return self._render(clips, voice_per, batch)

    def time(self, clips: Sequence[Clip]) -> Array:
        pipeline, rows = self._pipelines["utterance"], []
        for clip in (clips[0], *clips):
            samples = clip.read()
            start = _clocks()
            pipeline.anonymize(samples, RATE)
            rows.append(_clocks() - start)
        return np.stack(rows[1:])  # The first call is a warm-up.

    def _path(self, clip: Clip, voice_per: VoicePer, batch: str) -> Path:
        speaker = clip.speaker if voice_per == "speaker" else ""
        identity = self._identity, voice_per, batch, speaker, clip.digest
        return self._workshop.cache.path("audio", identity, ".flac")

    def _render(self, clips: Sequence[Clip], voice_per: VoicePer, batch: str) -> list[Clip]:
        def render(clip: Clip) -> Clip:
            if not (path := self._path(clip, voice_per, batch)).exists():
                _anonymize(pipeline, (clip, path))
            return replace(clip, path=path, digest=file_digest(path), span=None)

        pipeline, label = self._pipelines[voice_per], f"Anonymizing with {self.info.name}"
        if cluster := self._workshop.cluster:
            due = {self._path(clip, voice_per, batch).absolute(): clip for clip in clips}
            work = [
                (replace(clip, path=clip.path.absolute()), path)
                for path, clip in due.items()
                if not path.exists()
            ]
            setup = PipelineConfig(type(pipeline.method), pipeline.method.options, pipeline.voices)
            results = cluster.spread(setup, _anonymize, work, self._workshop.cache.root)
            with closing(results), self._workshop.progress(label, len(work)) as advance:
                for (clip, _), crash in results:
                    if crash:
                        raise AnonkitError(f"{clip.path}: {crash}")
                    advance(1)
        return self._workshop.map(label, render, clips)


def _anonymize(pipeline: Pipeline, work: tuple[Clip, Path]) -> None:
    clip, path = work
    try:
        samples = pipeline.anonymize(clip.read(), RATE, clip.speaker)
    except AnonkitError as error:
        raise AnonkitError(f"{clip.path}: {error}") from error
    write_audio(path, [samples], RATE)


def _clocks() -> Array:
    """Processor seconds, with those of any program that a method ran, and clock seconds."""
    others = os.times().children_user + os.times().children_system
    return np.array([time.process_time() + others, time.perf_counter()])


class Folder(System):
    """Files are matched to utterances by their stem, or by their path below the folder."""

    def __init__(self, name: str, folder: Path, suffix: str, workshop: BenchContext) -> None:
        self.info = SystemInfo(name=name, kind="folder")
        self._folder, self._workshop = folder, workshop
        files = [u for u in read_folder(folder).utterances if (u.speaker or "").endswith(suffix)]
        self._files = grouped(files, lambda u: safe_id(u.path.stem))
        self._files |= grouped(files, lambda u: safe_id(u.id))

    def identity(self, data: Dataset) -> object:
        optional = [part for part in (data.training, data.emotional) if self._covers(part)]
        parts = [self._find(part) for part in (data.enrolment, data.tests, *optional)]
        return [[clip.digest for clip in part] for part in parts]

    def anonymized(self, clips: Sequence[Clip], voice_per: VoicePer = "utterance") -> list[Clip]:
        if voice_per != "utterance":
            raise NotRun("needs control of the pseudo-voices, which a folder does not give")
        if clips and not self._covers(clips):
            raise NotRun("the folder lacks the speech that this needs")
        return self._find(clips)

    def _covers(self, clips: Sequence[Clip]) -> bool:
        return any(clip.id in self._files for clip in clips)

    def _find(self, clips: Sequence[Clip]) -> list[Clip]:
        found = inspect([self._utterance(clip) for clip in clips], self._workshop)
        return [_same_stretch(clip, made) for clip, made in zip(clips, found, strict=True)]

    def _utterance(self, clip: Clip) -> Utterance:
        files = self._files.get(clip.id)
        if not files:
            raise AnonkitError(f"{self._folder}: has no audio for the utterance '{clip.id}'")
        if len(files) > 1 and len({file_digest(file.path) for file in files}) > 1:
            raise AnonkitError(
                f"{files[0].path} and {files[1].path} both match '{clip.id}'; "
                "give a narrower folder, or the system's suffix"
            )
        return Utterance(clip.id, files[0].path, clip.speaker, clip.sex, clip.text, clip.emotion)


def _same_stretch(original: Clip, made: Clip) -> Clip:
    """Cut the same excerpt, moved forward if the other tool shortened the file."""
    if not original.span:
        return made
    stop = min(original.span[1], round(made.seconds * RATE))
    return excerpt(made, (max(0, stop - (original.span[1] - original.span[0])), stop))


def load_systems(protocol: Protocol, key: str | None, workshop: BenchContext) -> list[System]:
    systems: list[System] = [Original()]
    for spec in protocol.systems:
        for name, options in spec.variants():
            if any(system.info.name == name for system in systems):
                raise AnonkitError(f"two systems are called '{name}'; give each its own name")
            systems.append(_load(spec, name, options, key, workshop))
    return systems


def _load(
    spec: SystemSpec, name: str, options: dict[str, Any], key: str | None, workshop: BenchContext
) -> System:
    if spec.folder:
        return Folder(name, spec.folder, spec.suffix, workshop)
    cls = plugins().find("method", str(spec.method))
    method = cls(validate(cls.options_class, options, name))
    info = SystemInfo(
        name=name,
        kind="method",
        method=method.name,
        version=method.version,
        options=method.options.model_dump(mode="json"),
        swept=tuple(spec.sweep),
        encoders=method.encoders,
    )
    return Method(info, method, key, workshop)
