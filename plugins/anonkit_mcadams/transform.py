"""The McAdams transform at 16 kHz, computed for all frames at once."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from anonkit import Samples, Stream
from anonkit_mcadams.poles import find_poles

HOP = 160
FRAME = 2 * HOP
ORDER = 20

Floats = NDArray[np.float64]

_BATCH = 512
"""Frames analysed together: few enough to stay in the processor's cache."""

_EPSILON = float(np.finfo(np.float32).eps)
_WINDOW = np.sqrt(np.hanning(FRAME) / (np.hanning(FRAME).sum() / HOP))


def mcadams(samples: Samples, alpha: float) -> Samples:
    """Raise the angle of each frame's complex LPC poles to the power `alpha`.

    Padding puts every sample under two frames, so neither end fades or is lost.
    """
    return _transform(np.pad(samples, (HOP, HOP + -len(samples) % HOP)), alpha)[: len(samples)]


class McAdamsStream(Stream):
    """The same transform, with a gain that keeps the input's level over the last second or so."""

    block = 4 * HOP
    delay = HOP

    def __init__(self, alpha: float) -> None:
        self._alpha, self._gain = alpha, 1.0
        self._context = np.zeros(FRAME, np.float32)
        self._powers = np.full(2, 1e-12)

    def process(self, samples: Samples) -> Samples:
        padded = np.concatenate([self._context, samples])
        self._context = padded[-FRAME:]
        output = _transform(padded, self._alpha)
        self._powers = 0.96 * self._powers + [padded[HOP:-HOP].var(), output.var()] + 1e-12
        previous, self._gain = self._gain, float(np.sqrt(self._powers[0] / self._powers[1]))
        return output * np.linspace(previous, self._gain, self.block, dtype=np.float32)


def _transform(padded: Samples, alpha: float) -> Samples:
    """Return all but the first and the last hop."""
    frames = sliding_window_view(padded.astype(np.float64) + _EPSILON, FRAME)[::HOP] * _WINDOW
    batches = np.array_split(frames, -(-len(frames) // _BATCH))
    old = [_burg(batch + _EPSILON) for batch in batches]
    new = [_move_poles(batch, alpha) for batch in old]
    output = _refilter(frames, np.concatenate(old), np.concatenate(new)) * _WINDOW
    overlapped = output[:-1, HOP:] + output[1:, :HOP]
    return np.asarray(overlapped.ravel(), np.float32)


def _burg(frames: Floats) -> Floats:
    """Return each frame's prediction polynomial, shaped (frame, ORDER + 1)."""
    polynomial = np.zeros((len(frames), ORDER + 1))
    polynomial[:, 0] = 1
    errors = np.stack([frames, frames], axis=1)
    lattice = np.ones((len(frames), 2, 2))
    for order in range(1, ORDER + 1):
        # Drops the first forward error and the last backward error without a copy.
        both = errors.reshape(len(frames), -1)[:, 1:-1]
        errors = both.reshape(len(frames), 2, -1)
        reflection = -2 * np.vecdot(errors[:, 0], errors[:, 1]) / (np.vecdot(both, both) + 1e-300)
        polynomial[:, 1 : order + 1] += reflection[:, None] * polynomial[:, order - 1 :: -1]
        lattice[:, 0, 1] = lattice[:, 1, 0] = reflection
        errors = lattice @ errors
    return polynomial


def _move_poles(polynomial: Floats, alpha: float) -> Floats:
    poles = find_poles(polynomial)
    angle = np.angle(poles)
    moved = np.abs(poles) * np.exp(1j * np.sign(angle) * np.abs(angle) ** alpha)
    product = np.zeros((ORDER + 1, len(polynomial)), complex)
    product[0] = 1
    for pole in np.where(np.abs(poles.imag) < 1e-8, poles, moved):
        product[1:] -= pole * product[:-1]
    return product.real.T


def _refilter(frames: Floats, old: Floats, new: Floats) -> Floats:
    """Filter each frame by old(z) / new(z), from rest."""
    history = np.pad(frames.T, ((ORDER, 0), (0, 0)))
    taps = np.ascontiguousarray(old.T[::-1])
    output = np.zeros(history.shape)
    output[ORDER:] = np.einsum("tfk,kf->tf", sliding_window_view(history, ORDER + 1, axis=0), taps)
    feedback = np.ascontiguousarray(new.T[:0:-1])
    for time in range(FRAME):
        output[ORDER + time] -= np.einsum("kf,kf->f", output[time : time + ORDER], feedback)
    return output[ORDER:].T
