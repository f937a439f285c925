"""Finding the original waveform in an output: anywhere, at any gain, and after lossy coding.

Each short window of the output is correlated with the original at the same time, and at the time
whose spectrum is most alike. For that, a sketch of the original is enough: one bit a sample.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from anonkit.evaluation import RATE, Array
from anonkit.interfaces import Samples

COPY = 0.88
"""The correlation from which a window is a copy. The mildest McAdams filter stays just below."""
TRACE = 0.5
"""The correlation that synthesized speech does not reach."""

_FRAME = 1024
_WINDOW, _HOP = 12, 4
"""Frames: 0.77 s and 0.26 s."""
_SEARCH_MARGIN = 2 * _FRAME
"""Samples searched to either side, which also covers the delay of an encoder."""
_BATCH = 128
_SHORTEST_SOUND = 0.25
"""Seconds. Less, such as a click or one vowel, can match by chance."""
_BAND = 300, 3400
"""Hertz: what telephones and codecs keep."""
_EDGES = np.geomspace(*_BAND, 17) * _FRAME // RATE
_FILTER = signal.butter(2, _BAND, "bandpass", fs=RATE, output="sos")


@dataclass(frozen=True)
class Match:
    """Seconds of the output that correlate with the original's audio from `source` on."""

    start: float
    end: float
    source: float
    correlation: float


class Sketch:
    """The signs of one channel's samples, and its coarse spectrum: 9 MB for an hour."""

    def __init__(self, blocks: Iterable[Samples]) -> None:
        signs, spectra = [], []
        for frames in _frames(blocks):
            signs.append(np.packbits(frames > 0))
            spectra.append(_spectrum(frames).astype(np.float16))
        self._signs, self._spectra = np.concatenate(signs), np.concatenate(spectra)

    def nearest(self, windows: Array) -> Array:
        """Return, for windows shaped (window, frame, sample), the sample where each fits best."""
        wanted = _unit_vectors(_spectrum(windows))
        best, places = np.full(len(wanted), -np.inf), np.zeros(len(wanted), int)
        for first in range(0, len(self._spectra) - _WINDOW + 1, 4096):
            part = self._spectra[first : first + 4095 + _WINDOW].astype(np.float32)
            fits = wanted @ _unit_vectors(_windows(part, 1)).T
            places = np.where(fits.max(1) > best, first + fits.argmax(1), places)
            best = np.maximum(best, fits.max(1))
        return places * _FRAME

    def correlate(self, window: Array, near: int) -> tuple[float, int]:
        """Return the highest correlation around a sample, and where it is."""
        first = max(0, near - _SEARCH_MARGIN) // 8
        bits = np.unpackbits(self._signs[first : (near + len(window) + _SEARCH_MARGIN) // 8])
        if len(bits) < len(window):
            return 0.0, near
        fits = np.abs(signal.correlate(bits * np.float32(2) - 1, window, "valid", "fft"))
        return float(fits.max() / np.abs(window).sum()), 8 * first + int(fits.argmax())


def merge(windows: Iterable[Match], least: float) -> list[Match]:
    """Join the overlapping windows whose correlation is at least `least`."""
    joined: list[Match] = []
    for match in windows:
        if match.correlation < least:
            continue
        if joined and match.start <= (last := joined[-1]).end:
            highest = max(last.correlation, match.correlation)
            joined[-1] = Match(last.start, max(last.end, match.end), last.source, highest)
        else:
            joined.append(match)
    return joined


def matches(blocks: Iterable[Samples], sketches: Sequence[Sketch]) -> Iterator[Match]:
    """Yield the best match of each window of one channel that holds enough sound."""
    buffer, at = np.zeros((0, _FRAME), np.float32), 0
    for frames in _frames(blocks):
        buffer = np.concatenate([buffer, frames])
        if len(buffer) < _WINDOW:
            continue
        windows = _windows(buffer, _HOP)
        nearest = [sketch.nearest(windows) for sketch in sketches]
        for window, *places in zip(windows, *nearest, strict=True):
            if (sound := _equalize_level(window)) is not None:
                equalized, start, end = sound
                correlation, place = max(
                    sketch.correlate(equalized, near)
                    for sketch, best in zip(sketches, places, strict=True)
                    for near in {at, int(best)}
                )
                times = (at + start) / RATE, (at + end) / RATE, (place + start) / RATE
                yield Match(*times, correlation)
            at += _HOP * _FRAME
        buffer = buffer[len(windows) * _HOP :]


def _equalize_level(window: Array) -> tuple[Array, int, int] | None:
    """Even out the level, so that no one syllable decides, and tell where the sound lies."""
    parts = window.reshape(-1, _FRAME // 4)
    levels = np.sqrt(parts.std(axis=1))
    if levels.max() < 1e-3:
        return None
    if levels.sum() ** 2 / (levels**2).sum() * parts.shape[1] < _SHORTEST_SOUND * RATE:
        return None
    loud = np.flatnonzero(levels > levels.max() / 10) * parts.shape[1]
    equalized = parts / np.maximum(levels, levels.max() / 100)[:, None]
    return equalized.ravel(), int(loud[0]), int(loud[-1]) + parts.shape[1]


def _frames(blocks: Iterable[Samples]) -> Iterator[Array]:
    """Filter a stream and yield it as (frame, sample), with a window of silence at the end."""
    state, size = np.zeros((len(_FILTER), 2)), _BATCH * _HOP * _FRAME
    buffer = np.zeros(0, np.float32)
    for block in blocks:
        filtered, state = signal.sosfilt(_FILTER, block, zi=state)
        buffer = np.concatenate([buffer, filtered], dtype=np.float32)
        while len(buffer) >= size:
            yield buffer[:size].reshape(-1, _FRAME)
            buffer = buffer[size:]
    yield np.pad(buffer, (0, -len(buffer) % _FRAME + _WINDOW * _FRAME)).reshape(-1, _FRAME)


def _windows(rows: Array, hop: int) -> Array:
    return sliding_window_view(rows, _WINDOW, axis=0)[::hop].swapaxes(1, 2)


def _spectrum(frames: Array) -> Array:
    power = np.abs(np.fft.rfft(frames)[..., : int(_EDGES[-1])]) ** 2
    return np.log(np.add.reduceat(power, _EDGES[:-1].astype(int), axis=-1) + 1e-12)


def _unit_vectors(spectra: Array) -> Array:
    """Turn (window, frame, band) into unit vectors that ignore gain and the noise in pauses."""
    loud = np.maximum(spectra, spectra.max(axis=(1, 2), keepdims=True) - 8)
    rows = (loud - loud.mean(axis=1, keepdims=True)).reshape(len(loud), -1)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6))
