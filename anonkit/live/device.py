"""From a microphone to an output device, through PortAudio."""

from collections import deque
from collections.abc import Generator
from contextlib import closing
from threading import Event
from typing import Any

import numpy as np

from anonkit.errors import AnonkitError
from anonkit.interfaces import Samples
from anonkit.pipeline.live import LiveStream

_PERIOD_SECONDS = 0.01
_MAX_MARGIN_PERIODS = 10
_TIMEOUT_SECONDS = 3.0


def portaudio() -> Any:
    try:
        import sounddevice
    except ImportError:
        raise AnonkitError("sound devices need anonkit's extra 'live'") from None
    except OSError:
        raise AnonkitError("PortAudio is missing; on Debian, install libportaudio2") from None
    return sounddevice


def find_device(name: str | None, kind: str) -> dict[str, Any]:
    """Look up an `input` or `output` by number or by part of its name. None is the default one."""
    library = portaudio()
    try:
        return dict(library.query_devices(int(name) if name and name.isdecimal() else name, kind))
    except (ValueError, OverflowError, library.PortAudioError) as error:
        raise AnonkitError(
            f"cannot use {name or 'the default device'} as the {kind}: {error}; see --list-devices"
        ) from None


class DeviceLoop:
    """Plays each anonymized sample a fixed time after it was captured, or silence if it is late.

    The audio callback only copies: it queues the input, and plays from a ring buffer that nothing
    but the stream's output is written to. The method runs in the thread that iterates over `run`.
    """

    def __init__(self, stream: LiveStream) -> None:
        self.stream = stream
        self.period = round(_PERIOD_SECONDS * stream.rate)
        self.input_peak = self.device_delay = 0.0
        self.lost = False
        self._margin = 1
        """Periods that the method may take, beyond the one until the next callback."""
        self._lag = round(stream.delay * stream.rate)
        periods = round(stream.delays["block"] / _PERIOD_SECONDS) + _MAX_MARGIN_PERIODS
        self._queue: deque[tuple[int, Samples]] = deque(maxlen=periods)
        self._arrived = Event()
        self._ring = np.zeros(self._lag + stream.rate, np.float32)
        self._ring_times = np.full(len(self._ring), -1)
        self._captured = self._fed = self._returned = 0
        self._overrun = self._overrun_before = False
        self._next_review = 0

    @property
    def delays(self) -> dict[str, float]:
        margin = self._margin * self.period / self.stream.rate
        return self.stream.delays | {"computing": margin, "devices": self.device_delay}

    def callback(self, source: Samples, target: Samples, frames: int, _: object, xrun: Any) -> None:
        target.fill(0)
        times = self._captured - self._lag - self._margin * self.period + np.arange(frames)
        slots = times % len(self._ring)
        ready = self._ring_times[slots] == times
        target[ready] = self._ring[slots[ready], None]
        if times[0] >= 0 and (xrun or not ready.all()):
            self._overrun = True
        self._queue.append((self._captured, source[:, 0].copy()))
        self._captured += frames
        self._arrived.set()

    def step(self) -> Samples:
        """Anonymize the oldest input in the queue, which drops what it has no room for."""
        start, samples = self._queue.popleft()
        self.input_peak = max(self.input_peak, float(np.abs(samples).max()))
        output = self.stream.process(samples)
        dropped = start - self._fed
        times = self._returned + dropped + np.arange(len(output))
        self._ring[times % len(self._ring)] = output
        self._ring_times[times % len(self._ring)] = times
        self._fed += len(samples)
        self._returned += len(output)
        if self._captured >= self._next_review:
            self._next_review = self._captured + self.stream.rate // 2
            overrun, self._overrun = self._overrun, False
            if overrun:
                self.stream.report("overrun: the computer did not keep up")
            if overrun and self._overrun_before:  # One alone is not worth a longer delay.
                self._margin = min(self._margin + 1, _MAX_MARGIN_PERIODS)
            self._overrun_before = overrun
        return output

    def run(
        self, source: dict[str, Any], target: dict[str, Any], stop: Event
    ) -> Generator[Samples, None, None]:
        """Yield the output until `stop` is set or a device is `lost`."""
        library = portaudio()
        try:
            device = library.Stream(
                self.stream.rate,
                self.period,
                (source["index"], target["index"]),
                channels=(1, min(2, target["max_output_channels"])),
                dtype="float32",
                latency=_PERIOD_SECONDS,
                callback=self.callback,
            )
            device.start()
        except library.PortAudioError as error:
            names = f"{source['name']} and {target['name']}"
            raise AnonkitError(f"cannot open {names}: {error.args[0]}") from None
        with closing(device):
            self.device_delay = sum(device.latency)
            while not (stop.is_set() or self.lost):
                if self._queue:
                    yield self.step()
                else:
                    self.lost = not self._arrived.wait(_TIMEOUT_SECONDS)
                    self._arrived.clear()
        yield self.stream.flush()
