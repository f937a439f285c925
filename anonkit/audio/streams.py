"""Muting a stream of blocks, and stacking several as channels."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from anonkit.audio.types import Samples

_FADE = 0.005


def mute(
    blocks: Iterable[Samples], rate: int, spans: Sequence[tuple[float, float]]
) -> Iterator[Samples]:
    """Silence each span, given in seconds. The fades that prevent clicks lie outside it."""
    fade = _FADE * rate
    edges = np.array(spans, np.float64).reshape(-1, 2) * rate
    firsts, lasts = np.floor(edges[:, 0]), np.ceil(edges[:, 1])
    at = 0
    for block in blocks:
        near = (firsts - fade < at + len(block)) & (lasts + fade > at)
        for first, last in zip(firsts[near], lasts[near], strict=True):
            times = np.arange(at, at + len(block))
            gain = (np.maximum(first - times, times - last) / fade).clip(0, 1)
            block = block * gain.astype(np.float32)
        at += len(block)
        yield block


def side_by_side(channels: Sequence[Iterator[Samples]]) -> Iterator[Samples]:
    """Yield blocks shaped (time, channel) from equally long streams, however each is cut."""
    pending = [np.zeros(0, np.float32)] * len(channels)
    while True:
        pending = [
            rest if len(rest) else next(channel, rest)
            for rest, channel in zip(pending, channels, strict=True)
        ]
        if not (length := min(map(len, pending))):
            return
        yield np.stack([block[:length] for block in pending], axis=1)
        pending = [block[length:] for block in pending]
