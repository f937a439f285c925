"""Recordings in, anonymized recordings out: decode, split, anonymize, join, encode."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from anonkit.audio import Recording
from anonkit.audio.clips import join, split
from anonkit.audio.encode import write_audio
from anonkit.audio.level import comfortable_gain
from anonkit.audio.resample import resample
from anonkit.errors import AnonkitError, describe
from anonkit.guard import convert, start
from anonkit.interfaces import Anonymizer, Samples
from anonkit.parallel import default_workers, map_ahead
from anonkit.registry import plugins
from anonkit.settings import validate
from anonkit.voices import Scope, Voices

Progress = Callable[[float], None]
"""Told, from any thread, of each further fraction of a file that is done."""


@dataclass(frozen=True)
class Job:
    """One file to anonymize. With no `rate`, the target has the source's."""

    source: Path
    target: Path
    speaker: str | None = None
    rate: int | None = None


class Pipeline:
    """A loaded method and a source of pseudo-voices, for any number of recordings.

    `method` is a name, with its options as keyword arguments, or an `Anonymizer`.
    """

    def __init__(
        self,
        method: str | Anonymizer[Any],
        *,
        voices: Scope = "utterance",
        key: str | None = None,
        workers: int | None = None,
        **options: object,
    ) -> None:
        self.voices = Voices(voices, key)
        self.workers = default_workers() if workers is None else workers
        if self.workers < 1:
            raise AnonkitError(f"workers must be at least 1, not {workers}")
        if isinstance(method, str):
            cls = plugins().find("method", method)
            self.method = start(cls, validate(cls.options_class, options, method))
        elif options:
            raise AnonkitError("options go with a method's name, not with a loaded method")
        else:
            self.method = method
        self._clip_pool = ThreadPoolExecutor(self.workers)
        self._open_files: set[Job] = set()

    def anonymize(self, samples: ArrayLike, rate: int, speaker: str | None = None) -> Samples:
        """Return mono samples of the same length and rate, in a pseudo-voice."""
        recording = Recording.from_array(samples, rate)
        return np.concatenate(list(self._stream(recording, speaker, rate)))

    def process(self, jobs: Sequence[Job], progress: Progress = lambda _: None) -> dict[Job, str]:
        """Do every job that can be done, and return the others with the cause of each failure."""
        for job in jobs:
            self.voices.require_speaker(job.speaker, job.source)
        _protect_sources(jobs)
        stop = Event()
        pool = ThreadPoolExecutor(self.workers)
        try:
            causes = list(pool.map(lambda job: self._attempt(job, progress, stop), jobs))
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
        return {job: cause for job, cause in zip(jobs, causes, strict=True) if cause}

    def _attempt(self, job: Job, progress: Progress, stop: Event) -> str | None:
        done = 0.0

        def watched(recording: Recording, rate: int) -> Iterator[Samples]:
            nonlocal done
            for block in self._stream(recording, job.speaker, rate):
                if stop.is_set():
                    raise CancelledError
                done += (share := len(block) / recording.length_at(rate))
                progress(share)
                yield block

        self._open_files.add(job)
        try:
            recording = Recording.from_file(job.source)
            rate = job.rate or recording.rate
            write_audio(job.target, watched(recording, rate), rate)
        except Exception as error:
            return f"{job.source}: {describe(error).removeprefix(f'{job.source}: ')}"
        finally:
            self._open_files.discard(job)
            progress(1 - done)
        return None

    def _stream(self, recording: Recording, speaker: str | None, rate: int) -> Iterator[Samples]:
        method, inner = self.method, self.method.sample_rate
        seed = self.voices.seed(method.name, recording.fingerprint, speaker)
        gain = np.float32(comfortable_gain(recording.level))
        clips = split(recording.blocks(inner), inner, method.longest_clip)
        made = map_ahead(
            self._clip_pool,
            lambda clip: convert(method, clip * gain, seed),
            clips,
            ahead=lambda: 2 * self.workers // max(1, len(self._open_files)),
        )
        for block in resample(join(made, inner), inner, rate, recording.length_at(rate)):
            yield block.clip(-0.999, 0.999)


def _protect_sources(jobs: Sequence[Job]) -> None:
    """Refuse jobs that would write over a source or over each other, on any file system."""
    sources = {_identity(job.source) for job in jobs} - {None}
    claimed: dict[str, Job] = {}
    for job in jobs:
        if _identity(job.target) in sources:
            raise AnonkitError(f"{job.target}: is an input, and inputs are never overwritten")
        first = claimed.setdefault(str(job.target.absolute()).casefold(), job)
        if first is not job:
            raise AnonkitError(f"{first.source} and {job.source} would both become {job.target}")


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
