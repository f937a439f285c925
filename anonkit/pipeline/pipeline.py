"""Recordings in, anonymized recordings out: decode, split, anonymize, join, encode."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from threading import Event
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from anonkit.annotations.matching import Mute, Turns, find_mute, find_turns
from anonkit.annotations.model import Annotations, Channels, Span
from anonkit.audio import Recording
from anonkit.audio.clips import join, split_at
from anonkit.audio.decode import decode
from anonkit.audio.encode import write_audio
from anonkit.audio.formats import format_for
from anonkit.audio.level import comfortable_gain
from anonkit.audio.resample import resample
from anonkit.audio.streams import mute, side_by_side
from anonkit.errors import AnonkitError, describe
from anonkit.interfaces import Anonymizer, Options, Samples
from anonkit.pipeline.guard import convert, start
from anonkit.pipeline.voices import Scope, Voices
from anonkit.registry import plugins
from anonkit.utils.options import validate
from anonkit.utils.parallel import default_workers, map_ahead

T = TypeVar("T")

Progress = Callable[[float], None]
"""Told, from any thread, of each further fraction of a file that is done."""

_MOST_DEFAULT_WORKERS = 8
"""Each thread of a neural method holds a clip's tensors, and a run should fit in 2 GB."""


@dataclass(frozen=True)
class Job:
    """One file to anonymize. With no `rate`, the target has the source's."""

    source: Path
    target: Path
    speaker: str | None = None
    rate: int | None = None
    annotations: Annotations = field(default=Annotations(), hash=False)


Outcome: TypeAlias = tuple[Job, str | None]
"""A job that has ended, and the cause if it failed."""


@dataclass(frozen=True)
class PipelineConfig:
    """What any process needs to make the same pipeline. It includes the secret of the voices."""

    method: type[Anonymizer[Any]]
    options: Options
    voices: Voices
    workers: int | None = None

    @classmethod
    def of(
        cls,
        method: str,
        options: Mapping[str, object],
        voices: Voices,
        workers: int | None = None,
        spell: Callable[[str], str] = str,
    ) -> Self:
        """Check a method's name and options, without loading it."""
        found = plugins().find("method", method)
        checked = validate(found.options_class, options, method, spell)
        return cls(found, checked, voices, _checked(workers))

    def load(self) -> "Pipeline":
        return Pipeline(start(self.method, self.options), voices=self.voices, workers=self.workers)


class Pipeline:
    """A loaded method and a source of pseudo-voices, for any number of recordings.

    `method` is a name, with its options as keyword arguments, or an `Anonymizer`.
    """

    def __init__(
        self,
        method: str | Anonymizer[Any],
        *,
        voices: Scope | Voices = "auto",
        key: str | None = None,
        workers: int | None = None,
        **options: object,
    ) -> None:
        self.voices = voices if isinstance(voices, Voices) else Voices(voices, key)
        self.workers = _checked(workers) or min(default_workers(), _MOST_DEFAULT_WORKERS)
        if isinstance(method, str):
            setup = PipelineConfig.of(method, options, self.voices)
            self.method = start(setup.method, setup.options)
        elif options:
            raise AnonkitError("options go with a method's name, not with a loaded method")
        else:
            self.method = method
        self._clip_pool = ThreadPoolExecutor(self.workers)
        self._open_streams: set[object] = set()

    @property
    def recipe(self) -> str:
        """Everything about the method that its output depends on."""
        method = self.method
        return repr([version("anonkit"), method.name, method.version, dict(method.options)])

    def anonymize(
        self,
        samples: ArrayLike,
        rate: int,
        speaker: str | None = None,
        *,
        turns: Turns | None = None,
        mute: Mute = (),
        channels: Channels = "mix",
    ) -> Samples:
        """Return samples of the same length and rate in pseudo-voices, mono unless split."""
        names = [(Path("samples"), "samples")]
        annotations = Annotations.of(
            find_turns(turns, names)[0], find_mute(mute, names)[0], channels
        )
        self.voices.require_speaker(annotations.knows_speakers(speaker), "the recording")
        recording = Recording.from_array(samples, rate)
        return np.concatenate(list(self._render(recording, speaker, annotations, rate)))

    def process(self, jobs: Sequence[Job], progress: Progress = lambda _: None) -> dict[Job, str]:
        """Do every job that can be done, and return the others with the cause of each failure."""
        causes = dict(self.outcomes(jobs, progress))
        return {job: cause for job in jobs if (cause := causes[job])}

    def outcomes(self, jobs: Sequence[Job], progress: Progress) -> Generator[Outcome, None, None]:
        """Yield each job as it ends. Closing the generator abandons the unfinished ones."""
        stop = Event()
        pool = ThreadPoolExecutor(self.workers)
        try:
            tasks = {pool.submit(self.attempt, job, progress, stop): job for job in jobs}
            for task in as_completed(tasks):
                yield tasks.pop(task), task.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)

    def attempt(self, job: Job, progress: Progress, stop: Event) -> str | None:
        """Do one job, and return the cause if it fails."""
        done = 0.0

        def watched(blocks: Iterable[Samples], length: int) -> Iterator[Samples]:
            nonlocal done
            for block in _until(stop, blocks):
                done += (share := len(block) / length)
                progress(share)
                yield block

        try:
            recording = Recording(str(job.source), lambda: _until(stop, decode(job.source)))
            rate = format_for(job.target).rate_for(job.rate or recording.rate)
            blocks = self._render(recording, job.speaker, job.annotations, rate)
            channels = recording.channels if job.annotations.split else 1
            write_audio(
                job.target, watched(blocks, recording.length_at(rate)), rate, channels, job.source
            )
        except Exception as error:
            return f"{job.source}: {describe(error).removeprefix(f'{job.source}: ')}"
        finally:
            progress(1 - done)
        return None

    def _render(
        self, recording: Recording, speaker: str | None, annotations: Annotations, rate: int
    ) -> Iterator[Samples]:
        seconds = recording.length / recording.rate
        annotations.check(seconds, recording.channels)
        if annotations.split:
            names = annotations.channel_names or [None] * recording.channels
            return side_by_side(
                [
                    self._stream(recording.channel(index), [(0.0, name)], annotations.mute, rate)
                    for index, name in enumerate(names)
                ]
            )
        whole = [(0.0, speaker if self.voices.scope == "speaker" else None)]
        stretches = annotations.stretches(seconds) if annotations.turns else whole
        return self._stream(recording, stretches, annotations.mute, rate)

    def _stream(
        self,
        recording: Recording,
        stretches: Sequence[tuple[float, str | None]],
        spans: Sequence[Span],
        rate: int,
    ) -> Iterator[Samples]:
        method, inner = self.method, self.method.sample_rate
        seeds = [self.voices.seed(method.name, recording.fingerprint, who) for _, who in stretches]
        gain = np.float32(comfortable_gain(recording.level))
        # Muted before the method too, which could otherwise smear a word beyond its span.
        heard = mute(recording.blocks(inner), inner, spans)
        made = map_ahead(
            self._clip_pool,
            lambda clip: convert(method, clip[1] * gain, seeds[clip[0]]),
            split_at(heard, inner, method.longest_clip, [at for at, _ in stretches[1:]]),
            ahead=lambda: 2 * self.workers // max(1, len(self._open_streams)),
        )
        self._open_streams.add(recording)
        try:
            blocks = resample(join(made, inner), inner, rate, recording.length_at(rate))
            for block in mute(blocks, rate, spans):
                yield block.clip(-0.999, 0.999)
        finally:
            self._open_streams.discard(recording)


def _checked(workers: int | None) -> int | None:
    if workers is not None and workers < 1:
        raise AnonkitError(f"workers must be at least 1, not {workers}")
    return workers


def _until(stop: Event, items: Iterable[T]) -> Iterator[T]:
    for item in items:
        if stop.is_set():
            raise CancelledError
        yield item
