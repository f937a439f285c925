"""The McAdams transform at 16 kHz, computed for all frames at once."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from anonkit import Samples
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
    padded = np.pad(samples.astype(np.float64), (HOP, HOP + -len(samples) % HOP)) + _EPSILON
    frames = sliding_window_view(padded, FRAME)[::HOP] * _WINDOW
    batches = np.array_split(frames, -(-len(frames) // _BATCH))
    old = [_burg(batch + _EPSILON) for batch in batches]
    new = [_move_poles(batch, alpha) for batch in old]
    output = _refilter(frames, np.concatenate(old), np.concatenate(new)) * _WINDOW
    overlapped = output[:-1, HOP:] + output[1:, :HOP]
    return np.asarray(overlapped.ravel()[: len(samples)], np.float32)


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
