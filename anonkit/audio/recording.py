"""A recording, decoded once for its length, level and hash, and then streamed as mono."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anonkit.audio.decode import BLOCK, Decoder, check_number
from anonkit.audio.level import frame_powers, speech_level
from anonkit.audio.resample import resample
from anonkit.audio.types import Block, Samples
from anonkit.errors import AnonkitError

RATES = range(4000, 384001)
MAX_CHANNELS = 64
MAX_MAGNITUDE = 2**32
_MAX_CACHED_SAMPLES = 2**22
"""A recording with more samples than this is decoded again rather than kept in memory."""

_SURROUND_GAINS = {"FC": 1.0, "LFE": 0.1, "LFE2": 0.1}
"""Dialogue is in the centre. No gain is 0, as a recorder may label six microphones as 5.1."""


class Recording:
    """Audio of any rate and channel count.

    `fingerprint` is a hash of the samples: a change of file name, tags or lossless container keeps
    it, and so does an extra channel that is empty, a copy or an inverted copy. `notices` are lines
    for the user: which of the file's `tracks` was taken, and what was lost to damage.
    """

    def __init__(self, name: str, source: Callable[[], Iterable[Block]]) -> None:
        self.name = name
        self.length = 0
        self.track = self.tracks = 1
        self.notices: list[str] = []
        self._source = source
        self._cache: list[Block] = []
        powers = []
        for block, rate in source():
            self._check(block, rate)
            channels = np.ascontiguousarray(block.T)
            if not self.length:
                self.rate, self.channels = rate, len(channels)
                products = np.zeros((len(channels), len(channels)))
                hashes = [hashlib.sha256() for _ in channels]
            self.length += len(block)
            products += np.einsum("it,jt->ij", channels, channels)
            powers.append(frame_powers(channels).max(axis=0))
            for digest, channel in zip(hashes, channels, strict=True):
                digest.update(np.abs(channel).data)
            if self.length * len(channels) <= _MAX_CACHED_SAMPLES:
                self._cache.append((block, rate))
            else:
                self._cache.clear()
        if not self.length:
            raise AnonkitError(f"{name}: holds no audio")
        self._weights = _mix_weights(products)
        self.level = speech_level(np.concatenate(powers))
        digests = {hashes[channel].hexdigest() for channel in np.flatnonzero(self._weights)}
        self.fingerprint = "".join(sorted(digests))

    @classmethod
    def from_file(
        cls,
        path: str | Path,
        track: int | None = None,
        channel: int | None = None,
        *,
        stop: Event | None = None,
    ) -> Self:
        """Read a file. `track` and `channel` count from 1.

        By default, take the track that a player would or, if that is silent, the first that is
        not, and mix its channels. Once `stop` is set, decoding raises `CancelledError`.
        """
        decoder = Decoder(Path(path), track)
        recording = cls._from_decoder(decoder, channel, stop)
        reason = "the default"
        if track is None and recording.level is None:
            for number in decoder.other_tracks:
                with suppress(AnonkitError):
                    other = cls._from_decoder(Decoder(decoder.path, number), channel, stop)
                    if other.level is not None:
                        recording, reason = other, f"since track {decoder.track} is silent"
                        break
        if recording.tracks > 1:
            why = f", {reason}; --track chooses another" if track is None else ""
            recording.notices.insert(
                0, f"has {recording.tracks} audio tracks; took track {recording.track}{why}"
            )
        return recording

    @classmethod
    def _from_decoder(cls, decoder: Decoder, channel: int | None, stop: Event | None) -> Self:
        def source() -> Iterator[Block]:
            for block, rate in decoder.blocks():
                if stop and stop.is_set():
                    raise CancelledError
                if channel is not None:
                    check_number(decoder.path, "channel", channel, block.shape[1])
                    block = block[:, [channel - 1]]
                yield block, rate

        recording = cls(str(decoder.path), source)
        recording.track, recording.tracks = decoder.track, decoder.tracks
        recording.notices = decoder.notices
        if recording.channels > 2 and "FC" in decoder.channel_names:
            gains = [_SURROUND_GAINS.get(name, 0.25) for name in decoder.channel_names]
            weights = recording._weights * np.array(gains, np.float32)
            recording._weights = weights / np.abs(weights).sum()
        return recording

    @classmethod
    def from_array(cls, samples: ArrayLike, rate: int) -> Self:
        """Take floats, or 16- or 32-bit PCM, shaped (time,) or (time, channel)."""
        array = as_float(samples)
        table = array[:, None] if array.ndim == 1 else array
        starts = range(0, len(table) if table.size else 0, BLOCK)
        return cls("samples", lambda: ((table[at : at + BLOCK], rate) for at in starts))

    def channel(self, index: int) -> "Recording":
        """Return one channel, counted from 0, as a recording of its own."""
        return Recording(
            self.name,
            lambda: ((block[:, [index]], rate) for block, rate in self._cache or self._source()),
        )

    def length_at(self, rate: int) -> int:
        return max(1, round(self.length * rate / self.rate))

    def blocks(self, rate: int) -> Iterator[Samples]:
        """Yield `length_at(rate)` mono samples."""
        return resample(self._mixed(), self.rate, rate, self.length_at(rate))

    def _mixed(self) -> Iterator[Samples]:
        length = 0
        for block, _ in self._cache or self._source():
            length += len(block)
            yield np.einsum("tc,c->t", block, self._weights)
        if length != self.length:
            raise AnonkitError(f"{self.name}: changed while it was being read")

    def _check(self, block: NDArray[np.float32], rate: int) -> None:
        if rate not in RATES:
            raise AnonkitError(
                f"{self.name}: the sample rate {rate} is not between {RATES[0]} and {RATES[-1]} Hz"
            )
        if block.shape[1] > MAX_CHANNELS:
            raise AnonkitError(
                f"{self.name}: {block.shape[1]} channels are more than {MAX_CHANNELS}; "
                "arrays are shaped (time, channel)"
            )
        if not np.abs(block).max() < MAX_MAGNITUDE:
            raise AnonkitError(f"{self.name}: holds samples that are infinite or not a number")


def as_float(samples: ArrayLike) -> NDArray[np.float32]:
    """Convert floats, or 16- or 32-bit PCM, shaped (time,) or (time, channel)."""
    array = np.asarray(samples)
    if array.dtype in (np.int16, np.int32):
        array = array / -float(np.iinfo(array.dtype).min)
    if array.dtype.kind != "f" or array.ndim not in (1, 2):
        raise AnonkitError("samples: expected floats shaped (time,) or (time, channel)")
    return np.asarray(array, np.float32)


def _mix_weights(products: NDArray[np.float64]) -> NDArray[np.float32]:
    """Average the channels that are not empty, inverting any that would cancel the loudest."""
    power = products.diagonal()
    loudest = power.argmax()
    inverted = products[loudest] < -0.3 * np.sqrt(power * power[loudest])
    used = power >= 1e-6 * power[loudest]
    return np.asarray(np.where(inverted, -1, 1) * used / used.sum(), np.float32)


def read_audio(path: str | Path, rate: int) -> Samples:
    """Return a whole file as mono float32 samples at `rate`."""
    return np.concatenate(list(Recording.from_file(path).blocks(rate)))
