"""Recordings in, anonymized recordings out: decode, mute, split, anonymize, join, encode."""

import secrets
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from anonkit.annotations.matching import UNNAMED, Mute, Turns, find_mute, find_turns
from anonkit.annotations.model import Annotations, Channels, Span
from anonkit.audio import Recording
from anonkit.audio.clips import join, split_at
from anonkit.audio.encode import write_audio
from anonkit.audio.formats import format_for
from anonkit.audio.level import comfortable_gain
from anonkit.audio.resample import resample
from anonkit.audio.streams import mute, side_by_side
from anonkit.errors import AnonkitError, describe
from anonkit.interfaces import Anonymizer, Options, Samples
from anonkit.pipeline import tensors
from anonkit.pipeline.guard import anonymize_clip
from anonkit.pipeline.jobs import Job, Outcome, Progress
from anonkit.pipeline.live import LiveStream
from anonkit.pipeline.loading import load_method, method_fingerprint
from anonkit.pipeline.segments import SegmentReader
from anonkit.pipeline.voices import Scope, Voices
from anonkit.registry import plugins
from anonkit.utils.options import validate
from anonkit.utils.parallel import default_workers, map_ahead

if TYPE_CHECKING:
    from torch import Tensor

_MAX_DEFAULT_WORKERS = 8
"""Each thread of a neural method holds a clip's tensors, and a run should fit in 2 GB."""
_LONG_RECORDING = 60
"""Seconds. About ten utterances, which an attacker can pool."""


@dataclass(frozen=True)
class PipelineConfig:
    """What any process needs to build the same pipeline. `voices` holds the secret key."""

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
        format_name: Callable[[str], str] = str,
    ) -> Self:
        """Check a method's name and options without loading it. Errors use `format_name`."""
        method_class = plugins().find("method", method)
        validated = validate(method_class.options_class, options, method, format_name)
        return cls(method_class, validated, voices, _check_workers(workers))

    def load(self) -> "Pipeline":
        method = load_method(self.method, self.options)
        return Pipeline(method, voices=self.voices, workers=self.workers)


class Pipeline:
    """A loaded method and a source of pseudo-voices, for any number of recordings.

    `method` is a name, with its options as keyword arguments, or an `Anonymizer`. Its threads end
    with `close`, with a `with` block, or when it is garbage-collected.
    """

    def __init__(
        self,
        method: str | Anonymizer[Any],
        *,
        voices: Scope | Voices = "auto",
        key: str | Path | None = None,
        workers: int | None = None,
        **options: object,
    ) -> None:
        self.voices = voices if isinstance(voices, Voices) else Voices(voices, key)
        self.workers = _check_workers(workers) or min(default_workers(), _MAX_DEFAULT_WORKERS)
        if isinstance(method, str):
            config = PipelineConfig.of(method, options, self.voices)
            self.method = load_method(config.method, config.options)
        elif options:
            raise AnonkitError("options go with a method's name, not with a loaded method")
        else:
            self.method = method
        self._clip_pool = ThreadPoolExecutor(self.workers)
        self._segments = SegmentReader(self.workers)
        self._open_streams: set[object] = set()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self._clip_pool.shutdown(cancel_futures=True)
        self._segments.close()

    @property
    def fingerprint(self) -> str:
        self._require_open()
        return method_fingerprint(self.method)

    @overload
    def anonymize(
        self, samples: "Tensor", rate: int, speaker: str | None = None, **annotations: Any
    ) -> "Tensor": ...

    @overload
    def anonymize(
        self, samples: ArrayLike, rate: int, speaker: str | None = None, **annotations: Any
    ) -> Samples: ...

    def anonymize(  # type: ignore[misc]
        self,
        samples: "ArrayLike | Tensor",
        rate: int,
        speaker: str | None = None,
        *,
        turns: Turns | None = None,
        mute: Mute = (),
        channels: Channels = "mix",
    ) -> "Samples | Tensor":
        """Return samples of the same length and rate in pseudo-voices, mono unless split.

        An array is shaped (time,) or (time, channel), and gives a float32 array. A torch tensor is
        shaped (time,) or (channels, time), and gives a tensor of its float type and device.
        """
        self._require_open()
        annotations = Annotations.of(
            find_turns(turns, UNNAMED)[0], find_mute(mute, UNNAMED)[0], channels
        )
        self.voices.require_speaker(annotations.knows_speakers(speaker), "the recording")
        array = tensors.to_array(samples) if tensors.is_tensor(samples) else samples
        recording = Recording.from_array(array, rate)
        output = np.concatenate(list(self._render(recording, speaker, annotations, rate)))
        return tensors.to_tensor(output, samples) if tensors.is_tensor(samples) else output

    def stream(
        self,
        rate: int,
        speaker: str | None = None,
        *,
        call_id: str | None = None,
        report: Callable[[str], object] = warnings.warn,
    ) -> LiveStream:
        """Start anonymizing one live channel. `report` gets a line for each cause of silence.

        `call_id` picks the voice, as a recording's audio does for a file. Without one, a key gives
        every unnamed stream the same voice, unless `voices` is `utterance`; no key gives a new one.
        """
        self._require_open()
        if self.voices.scope == "speaker" and speaker is None:
            raise AnonkitError("voices by speaker need the name of the stream's speaker")
        if call_id is None:
            repeatable = self.voices.keyed and self.voices.scope != "utterance"
            call_id = "live" if repeatable else secrets.token_hex(16)
        seed = self.voices.seed(self.method.name, call_id, speaker)
        return LiveStream(self.method, seed, rate, report)

    def process(
        self, jobs: Sequence[Job], progress: Progress = lambda _: None
    ) -> Generator[tuple[Job, Outcome], None, None]:
        """Yield each job as it ends. Closing the generator cancels the unfinished ones."""
        stop = Event()
        pool = ThreadPoolExecutor(self.workers)
        try:
            tasks = {pool.submit(self.process_one, job, progress, stop): job for job in jobs}
            for task in as_completed(tasks):
                yield tasks.pop(task), task.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
            self._segments.close()

    def process_one(self, job: Job, progress: Progress, stop: Event) -> Outcome:
        """Anonymize one file in the calling thread, unless `stop` is set. It never raises."""
        done = 0.0

        def with_progress(blocks: Iterable[Samples], length: int) -> Iterator[Samples]:
            nonlocal done
            for block in blocks:
                if stop.is_set():
                    raise CancelledError
                done += (share := len(block) / length)
                progress(share)
                yield block

        annotations = job.annotations
        try:
            if job.segment:
                assert job.rate
                whole, samples = self._segments.read(job, job.rate, stop)
                recording, offset = Recording.from_array(samples, job.rate), job.segment.start
            else:
                whole = Recording.from_file(job.source, job.track, job.channel, stop=stop)
                recording, offset = whole, 0.0
            rate = format_for(job.target).rate_for(job.rate or recording.rate)
            blocks = self._render(recording, job.speaker, annotations, rate, whole, offset)
            blocks = with_progress(blocks, recording.length_at(rate))
            channels = recording.channels if annotations.split else 1
            write_audio(job.target, blocks, rate, channels, job.source)
        except Exception as error:
            return Outcome(describe(error).removeprefix(f"{job.source}: "))
        finally:
            progress(1 - done)
        notices = tuple(notice.removeprefix(f"{job.source}: ") for notice in whole.notices)
        spans = annotations.muted(offset + recording.length / recording.rate)
        muted = ((max(0.0, start - offset), end - offset) for start, end in spans if end > offset)
        is_long = recording.length / recording.rate >= _LONG_RECORDING
        return Outcome(None, notices, tuple(muted), self.method.long_speech_notice * is_long)

    def _render(
        self,
        recording: Recording,
        speaker: str | None,
        annotations: Annotations,
        rate: int,
        whole: Recording | None = None,
        offset: float = 0.0,
    ) -> Iterator[Samples]:
        """`recording` may be the part from `offset` on of `whole`, which is what is annotated."""
        whole = whole or recording
        seconds = whole.length / whole.rate
        annotations.check(seconds, whole.channels)
        spans = [(start - offset, end - offset) for start, end in annotations.mute]

        def stream(audio: Recording, names: Mapping[float, str | None]) -> Iterator[Samples]:
            # Only a name from turns or channels can be a diarizer's label.
            labelled = (
                (audio if annotations.split else whole).fingerprint if annotations.names else None
            )
            seeds = {
                at: self.voices.seed(self.method.name, audio.fingerprint, name, labelled)
                for at, name in names.items()
            }
            return self._stream(audio, seeds, spans, rate)

        if annotations.split:
            names = annotations.channel_names or [None] * recording.channels
            return side_by_side(
                [stream(recording.channel(index), {0: name}) for index, name in enumerate(names)]
            )
        if not annotations.turns:
            return stream(recording, {0: speaker if self.voices.scope == "speaker" else None})
        end = offset + recording.length / recording.rate
        changes = annotations.stretches(seconds)
        return stream(recording, {max(0, at - offset): name for at, name in changes if at < end})

    def _stream(
        self, recording: Recording, seeds: Mapping[float, int], spans: Sequence[Span], rate: int
    ) -> Iterator[Samples]:
        """`seeds` maps each time at which a pseudo-voice takes over, from 0 on, to its seed."""
        method, method_rate = self.method, self.method.sample_rate
        starts, seed_list = list(seeds), list(seeds.values())
        gain = np.float32(comfortable_gain(recording.level))
        # Muted before the method too, which could otherwise smear a word beyond its span.
        source = mute(recording.blocks(method_rate), method_rate, spans)
        clips = map_ahead(
            self._clip_pool,
            lambda clip: anonymize_clip(method, clip[1] * gain, seed_list[clip[0]]),
            split_at(source, method_rate, method.longest_clip, starts[1:]),
            ahead=lambda: 2 * self.workers // max(1, len(self._open_streams)),
        )
        self._open_streams.add(recording)
        try:
            joined = join(clips, method_rate)
            blocks = resample(joined, method_rate, rate, recording.length_at(rate))
            for block in mute(blocks, rate, spans):
                yield block.clip(-0.999, 0.999)
        finally:
            self._open_streams.discard(recording)

    def _require_open(self) -> None:
        if self._closed:
            raise AnonkitError("the pipeline is closed")


def _check_workers(workers: int | None) -> int | None:
    if workers is not None and workers < 1:
        raise AnonkitError(f"workers must be at least 1, not {workers}")
    return workers
