"""One live signal in, one out: resample, set the level, anonymize, guard, limit, resample."""

import math
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from anonkit.audio.level import AutomaticGain, limit
from anonkit.audio.recording import MAX_MAGNITUDE, RATES, as_float
from anonkit.audio.resample import LowLatencyResampler
from anonkit.errors import AnonkitError, describe
from anonkit.interfaces import Anonymizer, Samples
from anonkit.pipeline.guard import check_output, contains_copy

_MIN_BLOCK_SECONDS = 0.02
"""The gain and the guard need this much, so a method's smaller blocks are grouped."""
_REPORT_INTERVAL_SECONDS = 5


class LiveStream:
    """Anonymizes one channel as it arrives. Make it with `Pipeline.stream`; use it in one thread.

    Sample n of the output belongs to sample n of the input, however the input was cut. Whatever
    cannot be anonymized becomes silence, is counted in `problems`, and is passed to `report`.
    """

    def __init__(
        self,
        method: Anonymizer[Any],
        seed: int,
        rate: int,
        report: Callable[[str], object] = warnings.warn,
    ) -> None:
        if rate not in RATES:
            raise AnonkitError(
                f"the sample rate {rate} is not between {RATES[0]} and {RATES[-1]} Hz"
            )
        try:
            self._stream = stream = method.stream(np.random.default_rng(seed))
            valid = stream.block > 0 and stream.delay >= 0
        except AnonkitError:
            raise
        except Exception as error:
            raise AnonkitError(f"{method.name} failed: {describe(error)}") from error
        if not valid:
            raise AnonkitError(f"{method.name}: its stream has an invalid block or delay")
        self.rate = rate = int(rate)
        self.problems: Counter[str] = Counter()
        self.failed = False
        """Whether the method has raised an error. From then on the output is silent."""
        self._report, self._reported = report, dict[str, int]()
        self._name, self._method_rate = method.name, method.sample_rate
        self._size = stream.block * math.ceil(_MIN_BLOCK_SECONDS * self._method_rate / stream.block)
        self._to_method = LowLatencyResampler(rate, self._method_rate)
        self._from_method = LowLatencyResampler(self._method_rate, rate)
        self._gain = AutomaticGain(self._method_rate, self._size)
        # Without these zeros, a block of input would fall just short of a block for the method.
        self._pending = np.zeros(math.ceil(self._to_method.delay * self._method_rate), np.float32)
        self._to_skip = len(self._pending) + stream.delay
        self._history = np.zeros(stream.delay + self._size, np.float32)
        self._valid = np.zeros(0, bool)
        """For each sample that is still owed, whether its input was a number."""
        self._received, self._ended = 0, False
        self.delays = {
            "block": self._size / self._method_rate,
            "look-ahead": stream.delay / self._method_rate,
            "resampling": len(self._pending) / self._method_rate + self._from_method.delay,
        }
        """The most seconds that each stage holds a sample back, without computing time."""
        # A network's first calls are slow, so they happen before anybody speaks.
        for _ in range(stream.delay // self._size + 1):
            self._anonymize(np.zeros(self._size, np.float32))

    @property
    def delay(self) -> float:
        """The sum of `delays`."""
        return sum(self.delays.values())

    def process(self, samples: ArrayLike) -> Samples:
        """Take any number of floats, or of 16- or 32-bit PCM, and return what is ready."""
        if self._ended:
            raise AnonkitError("the stream has been flushed; start a new one")
        array = as_float(samples)
        if array.shape[1:] not in ((), (1,)):
            raise AnonkitError(f"samples: a stream takes one channel, not the shape {array.shape}")
        valid = np.abs(array := array.ravel()) < MAX_MAGNITUDE
        self._received += len(array)
        if not valid.all():
            self.report("the input holds samples that are infinite or not a number")
        self._valid = np.concatenate([self._valid, valid])
        return self._advance(np.where(valid, array, 0))

    def flush(self) -> Samples:
        """End the stream, and return the rest: the output is then as long as the input."""
        self._ended = True
        parts = [np.zeros(0, np.float32)]
        while len(self._valid):
            parts.append(self._advance(np.zeros(self.rate // 100, np.float32)))
        return np.concatenate(parts)

    def report(self, cause: str) -> None:
        """Count a cause of silence, and pass it on unless that was done a moment ago."""
        self.problems[cause] += 1
        if self._received >= self._reported.get(cause, 0):
            self._reported[cause] = self._received + _REPORT_INTERVAL_SECONDS * self.rate
            self._report(
                f"{cause}; the output is silent {'from now on' if self.failed else 'there'}"
            )

    def _advance(self, samples: Samples) -> Samples:
        pending = np.concatenate([self._pending, self._to_method(samples)])
        whole, self._pending = np.split(pending, [len(pending) - len(pending) % self._size])
        parts = [np.zeros(0, np.float32)]
        for block in whole.reshape(-1, self._size):
            converted = self._anonymize(limit(self._gain(block), self._method_rate))
            parts.append(self._from_method(converted[self._to_skip :]))
            self._to_skip = max(0, self._to_skip - self._size)
        output = np.concatenate(parts)[: len(self._valid)]
        valid, self._valid = np.split(self._valid, [len(output)])
        return np.where(valid, output.clip(-0.999, 0.999), 0)

    def _anonymize(self, block: Samples) -> Samples:
        """Return the method's next block, or silence. There is no fallback."""
        silence = np.zeros_like(block)
        if self.failed:
            return silence
        self._history = np.concatenate([self._history[self._size :], block])
        aligned = self._history[: self._size]
        pieces = block.reshape(-1, self._stream.block)
        try:
            outputs = [np.array(self._stream.process(each.copy()), np.float32) for each in pieces]
        except (Exception, SystemExit) as error:
            self.failed = True
            self.report(f"{self._name} failed: {describe(error)}")
            return silence
        try:
            output = np.concatenate([check_output(self._name, each, pieces[0]) for each in outputs])
        except AnonkitError as error:
            self.report(str(error))
            return silence
        for source in (aligned, block):
            # One pitch pulse can look like a click, so a copy of that is silenced as well.
            if contains_copy(output, source, self._size, ignore_clicks=False):
                if contains_copy(output, source, self._size):
                    self.report(f"{self._name} returned the original audio")
                return silence
        return limit(output, self._method_rate) if aligned.any() else silence
