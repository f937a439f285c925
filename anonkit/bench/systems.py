"""The rows of a table: the original speech, a method, or audio that another tool anonymized."""

import os
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from anonkit.audio import Recording
from anonkit.audio.encode import write_audio
from anonkit.bench.cache import fingerprint
from anonkit.bench.context import BenchContext
from anonkit.bench.datasets import excerpt, load_clips
from anonkit.bench.design import grouped
from anonkit.bench.protocol import Protocol, SystemSpec
from anonkit.bench.results import SystemInfo
from anonkit.bench.sanitize import HIDDEN, public_options, public_text
from anonkit.corpus import Utterance
from anonkit.corpus.folder import read_folder
from anonkit.corpus.split import safe_id
from anonkit.errors import AnonkitError
from anonkit.evaluation import RATE, Array, Clip, Dataset, NotRun, VoicePer
from anonkit.interfaces import Anonymizer, Samples
from anonkit.pipeline.live import LiveStream
from anonkit.pipeline.loading import load_method, method_fingerprint
from anonkit.pipeline.pipeline import Pipeline, PipelineConfig
from anonkit.pipeline.voices import Scope, Voices
from anonkit.registry import plugins
from anonkit.utils.files import file_digest
from anonkit.utils.options import shorten, validate

_SCOPES: dict[VoicePer, Scope] = {"utterance": "utterance", "speaker": "speaker", "all": "one"}


class System(ABC):
    info: SystemInfo

    @abstractmethod
    def cache_key(self, data: Dataset) -> object:
        """Check that the system can be measured on `data`, and return what its audio depends on."""

    @abstractmethod
    def anonymized(
        self, clips: Sequence[Clip], voice_per: VoicePer = "utterance"
    ) -> list[Clip]: ...

    def time(self, clips: Sequence[Clip]) -> Array:
        raise NotRun("only a method that the benchmark runs can be timed")


class Original(System):
    info = SystemInfo(name="original", kind="original")

    def cache_key(self, data: Dataset) -> object:
        return "original"

    def anonymized(self, clips: Sequence[Clip], voice_per: VoicePer = "utterance") -> list[Clip]:
        return list(clips)


class Method(System):
    def __init__(
        self,
        info: SystemInfo,
        method: Anonymizer[Any],
        key: str | Path | None,
        context: BenchContext,
    ) -> None:
        self.info, self._method, self._context = info, method, context
        self._voices = {per: Voices(scope, key) for per, scope in _SCOPES.items()}
        self._keyed = self._voices["all"].keyed
        # Like any voice's seed, this depends on the key and does not reveal it. It is only ever
        # hashed into file names, to keep the audio of different keys apart.
        key_id = self._voices["all"].seed("bench cache", "", None) if self._keyed else None
        self._live = info.delay_ms is not None
        self._fingerprint = fingerprint(method_fingerprint(method), str(key_id), self._live)

    def cache_key(self, data: Dataset) -> object:
        return self._fingerprint

    def anonymized(self, clips: Sequence[Clip], voice_per: VoicePer = "utterance") -> list[Clip]:
        """Without a key, a later run cannot repeat a shared voice, so such a set is one entry."""
        if voice_per == "utterance" or self._keyed:
            return self._render(clips, voice_per, "")
        members = [(clip.digest, clip.speaker) for clip in clips]

        def render_all() -> Array:
            self._render(clips, voice_per, batch := secrets.token_hex(8))
            return np.array(batch)

        cache, key = self._context.cache, (self._fingerprint, voice_per, members)
        batch = str(cache.array(key, render_all))
        if not all(self._path(clip, voice_per, batch).exists() for clip in clips):
            cache.delete_array(key)
            batch = str(cache.array(key, render_all))
        return self._render(clips, voice_per, batch)

    def time(self, clips: Sequence[Clip]) -> Array:
        rows = []
        with self._pipeline("utterance") as pipeline:
            for clip in (clips[0], *clips):
                samples = clip.read()
                start = _clocks()
                _convert(pipeline, samples, None, self._live)
                rows.append(_clocks() - start)
        return np.stack(rows[1:])  # The first call is a warm-up.

    def _pipeline(self, voice_per: VoicePer) -> Pipeline:
        return Pipeline(self._method, voices=self._voices[voice_per], workers=self._context.workers)

    def _path(self, clip: Clip, voice_per: VoicePer, batch: str) -> Path:
        speaker = clip.speaker if voice_per == "speaker" else ""
        key = self._fingerprint, voice_per, batch, speaker, clip.digest
        return self._context.cache.path("audio", key, ".flac")

    def _render(self, clips: Sequence[Clip], voice_per: VoicePer, batch: str) -> list[Clip]:
        def render(clip: Clip) -> Clip:
            if not (path := self._path(clip, voice_per, batch)).exists():
                _anonymize(pipeline, (clip, path), self._live)
            return replace(clip, path=path, digest=file_digest(path), span=None)

        label = f"Anonymizing with {shorten(self.info.name, 40)}"
        if cluster := self._context.cluster:
            targets = {self._path(clip, voice_per, batch).absolute(): clip for clip in clips}
            work = [
                (replace(clip, path=clip.path.absolute()), path)
                for path, clip in targets.items()
                if not path.exists()
            ]
            method, voices = self._method, self._voices[voice_per]
            config = PipelineConfig(type(method), method.options, voices)
            task = partial(_anonymize, live=self._live)
            results = cluster.spread(config, task, work, self._context.cache.root)
            with closing(results), self._context.progress(label, len(work)) as advance:
                for (clip, _), crash in results:
                    if crash:
                        raise AnonkitError(f"{clip.path}: {crash}")
                    advance(1)
        with self._pipeline(voice_per) as pipeline:
            return self._context.map(label, render, clips)


def _convert(pipeline: Pipeline, samples: Samples, speaker: str | None, live: bool) -> Samples:
    """Under a key, a clip gets the same pseudo-voice live as it does as a file."""
    if not live:
        return pipeline.anonymize(samples, RATE, speaker)
    call_id = Recording.from_array(samples, RATE).fingerprint
    speaker = speaker if pipeline.voices.scope == "speaker" else None
    stream = pipeline.stream(RATE, speaker, call_id=call_id)
    output = np.concatenate([stream.process(samples), stream.flush()])
    if stream.failed:
        raise AnonkitError("; ".join(stream.problems))
    return output


def _anonymize(pipeline: Pipeline, work: tuple[Clip, Path], live: bool) -> None:
    clip, path = work
    try:
        samples = _convert(pipeline, clip.read(), clip.speaker, live)
    except AnonkitError as error:
        raise AnonkitError(f"{clip.path}: {error}") from error
    write_audio(path, [samples], RATE)


def _clocks() -> Array:
    """Return CPU seconds, including those of child processes, and wall-clock seconds."""
    children = os.times().children_user + os.times().children_system
    return np.array([time.process_time() + children, time.perf_counter()])


class Folder(System):
    """Files are matched to utterances by their stem, or by their path below the folder."""

    def __init__(self, name: str, folder: Path, suffix: str, context: BenchContext) -> None:
        self.info = SystemInfo(name=name, kind="folder")
        self._folder, self._context = folder, context
        files = [u for u in read_folder(folder).utterances if (u.speaker or "").endswith(suffix)]
        self._files = grouped(files, lambda u: safe_id(u.path.stem))
        self._files |= grouped(files, lambda u: safe_id(u.id))

    def cache_key(self, data: Dataset) -> object:
        emotional = [corpus.clips for corpus in data.emotion_corpora]
        optional = filter(self._covers, (data.training, *emotional))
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
        found = load_clips([self._utterance(clip) for clip in clips], self._context)
        return [_same_excerpt(clip, output) for clip, output in zip(clips, found, strict=True)]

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


def _same_excerpt(original: Clip, output: Clip) -> Clip:
    """Cut the same excerpt, moved forward if the other tool shortened the file."""
    if not original.span:
        return output
    stop = min(original.span[1], round(output.seconds * RATE))
    return excerpt(output, (max(0, stop - (original.span[1] - original.span[0])), stop))


def load_systems(protocol: Protocol, key: str | Path | None, context: BenchContext) -> list[System]:
    """Return the original speech and then every row of the protocol, each with a distinct name."""
    systems: list[System] = [Original()]
    seen = {"original"}
    for spec in protocol.systems:
        for options in spec.variants():
            in_name = {k: v for k, v in options.items() if k in spec.sweep or not spec.name}
            stem = spec.name or spec.method or _folder_name(spec)
            shown = in_name
            if spec.method:
                cls = plugins().find("method", spec.method)
                shown = public_options(cls.options_class, in_name)
            name = _row_name(public_text(stem), shown)
            if (full_name := f"{stem} {in_name}" if in_name else stem) in seen:
                raise AnonkitError(f"two systems are called '{name}'; give each its own name")
            seen.add(full_name)
            # Rows that differ only in hidden or shortened values are numbered.
            taken = {system.info.name for system in systems}
            numbered = (f"{name} ({number})" for number in count(2))
            name = next(each for each in chain([name], numbered) if each not in taken)
            if spec.folder:
                systems.append(Folder(name, spec.folder, spec.suffix, context))
            else:
                live = "live" not in cls.options_class.model_fields and options.pop("live", False)
                if not isinstance(live, bool):
                    raise AnonkitError(f"{shorten(name)}: live must be true or false")
                method = load_method(cls, validate(cls.options_class, options, shorten(name)))
                systems.append(Method(_describe(method, name, spec, live), method, key, context))
    return systems


def _folder_name(spec: SystemSpec) -> str:
    return spec.suffix.strip("_") or Path(spec.folder or "").resolve().name


def _row_name(stem: str, options: dict[str, Any]) -> str:
    shown = (f"{k}={shorten(str(v), 40)}" for k, v in options.items() if v != HIDDEN)
    return " ".join([stem, *shown])


def _describe(method: Anonymizer[Any], name: str, spec: SystemSpec, live: bool) -> SystemInfo:
    options = public_options(method.options_class, method.options.model_dump())
    return SystemInfo(
        name=name,
        kind="method",
        method=method.name,
        version=method.version,
        options=options | {"live": True} if live else options,
        swept=tuple(spec.sweep),
        encoders=method.encoders,
        delay_ms=round(1000 * LiveStream(method, 0, RATE).delay, 1) if live else None,
    )
