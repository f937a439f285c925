"""A recording, read once to learn about the whole and then streamed as one channel."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anonkit.audio.decode import BLOCK, Block, decode
from anonkit.audio.level import frame_powers, speech_level
from anonkit.audio.resample import resample
from anonkit.errors import AnonkitError
from anonkit.interfaces import Samples

RATES = range(4000, 384001)
MOST_CHANNELS = 64
_MOST_KEPT = 2**22
"""A recording with more samples than this is decoded again rather than kept in memory."""


class Recording:
    """Audio of any rate and channel count.

    `fingerprint` names the sound itself: a change of file name, tags or lossless container keeps
    it, and so does an extra channel that is empty, a copy or an inverted copy.
    """

    def __init__(self, name: str, source: Callable[[], Iterable[Block]]) -> None:
        self.name = name
        self.length = 0
        self._source = source
        self._kept: list[Block] = []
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
            if self.length * len(channels) <= _MOST_KEPT:
                self._kept.append((block, rate))
            else:
                self._kept.clear()
        if not self.length:
            raise AnonkitError(f"{name}: holds no audio")
        self._weights = _mix_weights(products)
        self.level = speech_level(np.concatenate(powers))
        heard = {hashes[channel].hexdigest() for channel in np.flatnonzero(self._weights)}
        self.fingerprint = "".join(sorted(heard))

    @classmethod
    def from_file(cls, path: str | Path) -> Self:
        return cls(str(path), lambda: decode(Path(path)))

    @classmethod
    def from_array(cls, samples: ArrayLike, rate: int) -> Self:
        """Take floats, or 16- or 32-bit PCM, shaped (time,) or (time, channel)."""
        array = np.asarray(samples)
        if array.dtype in (np.int16, np.int32):
            array = array / -float(np.iinfo(array.dtype).min)
        if array.dtype.kind != "f" or array.ndim not in (1, 2):
            raise AnonkitError("samples: expected floats shaped (time,) or (time, channel)")
        table = np.asarray(array[:, None] if array.ndim == 1 else array, np.float32)
        starts = range(0, len(table) if table.size else 0, BLOCK)
        return cls("samples", lambda: ((table[at : at + BLOCK], rate) for at in starts))

    def channel(self, index: int) -> "Recording":
        """Return one channel as a recording of its own."""
        return Recording(
            self.name,
            lambda: ((block[:, [index]], rate) for block, rate in self._kept or self._source()),
        )

    def length_at(self, rate: int) -> int:
        return max(1, round(self.length * rate / self.rate))

    def blocks(self, rate: int) -> Iterator[Samples]:
        """Yield `length_at(rate)` mono samples."""
        return resample(self._mixed(), self.rate, rate, self.length_at(rate))

    def _mixed(self) -> Iterator[Samples]:
        length = 0
        for block, _ in self._kept or self._source():
            length += len(block)
            yield np.einsum("tc,c->t", block, self._weights)
        if length != self.length:
            raise AnonkitError(f"{self.name}: changed while it was being read")

    def _check(self, block: NDArray[np.float32], rate: int) -> None:
        if rate not in RATES:
            raise AnonkitError(
                f"{self.name}: the sample rate {rate} is not between {RATES[0]} and {RATES[-1]} Hz"
            )
        if block.shape[1] > MOST_CHANNELS:
            raise AnonkitError(
                f"{self.name}: {block.shape[1]} channels are more than {MOST_CHANNELS}; "
                "arrays are shaped (time, channel)"
            )
        if not np.abs(block).max() < 2**32:
            raise AnonkitError(f"{self.name}: holds samples that are infinite or not a number")


def _mix_weights(products: NDArray[np.float64]) -> NDArray[np.float32]:
    """Average the channels that are not empty, turning over any that would cancel the loudest."""
    power = products.diagonal()
    loudest = power.argmax()
    inverted = products[loudest] < -0.3 * np.sqrt(power * power[loudest])
    used = power >= 1e-6 * power[loudest]
    return np.asarray(np.where(inverted, -1, 1) * used / used.sum(), np.float32)


def read_audio(path: str | Path, rate: int) -> Samples:
    """Return a whole file as mono float32 samples at `rate`."""
    return np.concatenate(list(Recording.from_file(path).blocks(rate)))
