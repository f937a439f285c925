"""Checking outputs against their originals. Whatever cannot be examined in full does not pass."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event

from anonkit.audio import Recording
from anonkit.check import copies
from anonkit.check.activity import FRAMES_PER_SECOND, Activity, Sources, missing_speech
from anonkit.check.comparison import Comparison, Models, compare
from anonkit.check.findings import Finding, Passage, format_time
from anonkit.check.notebook import printable
from anonkit.check.pairs import Pair
from anonkit.errors import AnonkitError, describe
from anonkit.evaluation import RATE
from anonkit.utils.parallel import default_workers

_PADDING = 0.5
"""Seconds by which an encoder may change a file's length."""

Progress = Callable[[float], None]


class Checker:
    """Use it in a `with` block, at whose end unfinished work stops."""

    def __init__(self, models: Models, workers: int | None = None) -> None:
        self._models = models
        self._file_pool, self._piece_pool = (
            ThreadPoolExecutor(workers or default_workers()) for _ in range(2)
        )
        self._stop = Event()

    def __enter__(self) -> "Checker":
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for pool in (self._piece_pool, self._file_pool):
            pool.shutdown(cancel_futures=True)

    def check(self, pairs: Sequence[Pair], progress: Progress = lambda _: None) -> list[Finding]:
        """Return a finding for each pair, telling `progress` of each further fraction of one."""
        return list(self._file_pool.map(lambda pair: self._attempt(pair, progress), pairs))

    def _attempt(self, pair: Pair, progress: Progress) -> Finding:
        name, done = printable(pair.name), 0.0

        def advance(share: float) -> None:
            nonlocal done
            done += share
            progress(share)

        try:
            if not pair.original or not pair.output:
                lacking = "no anonymized counterpart" if pair.original else "no original"
                return Finding(name=name, problem=f"it has {lacking}")
            return self._examine(pair, pair.original, pair.output, advance)
        except Exception as error:
            cause = describe(error)
            for side, path in (("the output", pair.output), ("the original", pair.original)):
                if cause.startswith(f"{path}: "):
                    cause = f"{side} cannot be read ({cause.removeprefix(f'{path}: ')})"
            return Finding(name=name, problem=printable(cause))
        finally:
            progress(1 - done)

    def _examine(self, pair: Pair, source: Path, target: Path, progress: Progress) -> Finding:
        original = Recording.from_file(source, pair.track, pair.channel, stop=self._stop)
        output = Recording.from_file(target, stop=self._stop)
        seconds, expected = (each.length / each.rate for each in (output, original))
        frames = round(expected * FRAMES_PER_SECOND)

        def activities(channels: Sequence[Recording]) -> list[Activity]:
            measured = {
                each.fingerprint: Activity.measure(each, self._models.vad, frames)
                for each in _distinct(channels)
            }
            return [measured[each.fingerprint] for each in channels]

        before, after = activities(_channels(original)), activities(_channels(output))
        if len(_distinct([each.recording for each in after])) == 1:
            after = after[:1]
        unused = self._other_channels(source, original, pair)
        searched = _distinct([original, *(each.recording for each in before), *unused.values()])
        sketches = [copies.Sketch(each.blocks(RATE)) for each in searched]

        split = len(before) == len(after)
        sources = {
            f"channel {n}" if len(before) > 1 else "": (each, [after[n - 1]] if split else after)
            for n, each in enumerate(before, 1)
        }
        if not pair.track:
            labels = [label for label in unused if label.startswith("track")]
            others = activities([unused[label] for label in labels])
            sources |= {label: (each, after) for label, each in zip(labels, others, strict=True)}
        references = [each.recording for each in before]
        if len(after) == 1 or not split:
            references = [_speech_source(original, before, sources)] * len(after)

        aligned = abs(seconds - expected) <= _PADDING
        problems = _output_problems(output, aligned, expected)
        losses = list(missing_speech(sources, pair.muted)) if aligned else []
        total = Comparison()
        for number, (old, activity) in enumerate(zip(references, after, strict=True), 1):
            new, channel = activity.recording, {"channel": number if len(after) > 1 else None}
            found = list(_copied(copies.matches(new.blocks(RATE), sketches), seconds))
            if aligned:
                result = compare(
                    old,
                    new,
                    self._models,
                    self._piece_pool,
                    lambda compared: progress(compared / expected / len(after)),
                )
                found += result.passages
                found += [
                    Passage(kind="unmuted", start=start, end=end)
                    for start, end in activity.audible(pair.muted)
                ]
                total.stretches += [each.model_copy(update=channel) for each in result.stretches]
                total.word_losses += result.word_losses
                losses += _missing_words(result, channel["channel"])
            total.passages += [passage.model_copy(update=channel) for passage in found]
        problems += [each.problem for each in total.word_losses if each.problem]
        return Finding(
            name=printable(pair.name),
            problem=next(iter(problems), None),
            loss=next(iter(losses), None),
            seconds=seconds,
            stretches=tuple(total.stretches),
            passages=tuple(sorted(total.passages, key=lambda passage: passage.urgency)),
            words=sum(each.count for each in total.word_losses),
            languages=tuple(sorted({each.language for each in total.word_losses if each.language})),
        )

    def _other_channels(self, path: Path, original: Recording, pair: Pair) -> dict[str, Recording]:
        """Return the channels of a file that are not in `original`, if they can be decoded."""
        found = {}
        for track in range(1, original.tracks + 1):
            if track != original.track or pair.channel:
                with suppress(AnonkitError):
                    channels = _channels(Recording.from_file(path, track, stop=self._stop))
                    for number, channel in enumerate(channels, 1):
                        parts = [f"track {track}"] * (track != original.track)
                        parts += [f"channel {number}"] * (len(channels) > 1)
                        found[", ".join(parts)] = channel
        return found


def _channels(recording: Recording) -> list[Recording]:
    if recording.channels == 1:
        return [recording]
    return [recording.channel(index) for index in range(recording.channels)]


def _distinct(recordings: Sequence[Recording]) -> list[Recording]:
    return list({each.fingerprint: each for each in recordings}.values())


def _speech_source(original: Recording, channels: list[Activity], sources: Sources) -> Recording:
    """Return the mix, unless the speech is on one channel beside timecode, or on another track."""
    if sum(each.speech.any() for each in channels) > 1:
        return original
    return next((each.recording for each, _ in sources.values() if each.speech.any()), original)


def _output_problems(output: Recording, aligned: bool, expected: float) -> list[str]:
    if not aligned:
        seconds = format_time(output.length / output.rate)
        return [f"the output lasts {seconds}, but the original {format_time(expected)}"]
    if output.tracks > 1:
        return [f"the output has {output.tracks} audio tracks, and only one was examined"]
    return [f"the output is damaged ({notice})" for notice in output.notices]


def _missing_words(result: Comparison, channel: int | None) -> Iterator[str]:
    """In a few words, most can differ through the recognizer's own errors."""
    count = sum(each.count for each in result.word_losses)
    lost = sum(len(each.lost) for each in result.word_losses)
    if lost > count / 2 and lost >= min(count, 5):
        yield f"most words{f' of channel {channel}' if channel else ''} were lost"


def _copied(matches: Iterable[copies.Match], seconds: float) -> Iterator[Passage]:
    """Yield the copies, and the traces that are not merely the edges of one."""
    matches = [match for match in matches if match.correlation >= copies.TRACE]
    whole = copies.merge(matches, copies.COPY)
    traces = [m for m in copies.merge(matches, copies.TRACE) if m.correlation < copies.COPY]
    for match in (*whole, *traces):
        moved = abs(match.source - match.start) > _PADDING
        yield Passage(
            kind="copy" if match.correlation >= copies.COPY else "trace",
            start=match.start,
            end=min(match.end, seconds),
            weight=match.correlation * (match.end - match.start),
            detail=f"from {format_time(match.source)} of the original" if moved else "",
        )
