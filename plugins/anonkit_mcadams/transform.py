"""The McAdams transform at 16 kHz, computed for all frames at once."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from anonkit import Samples

HOP = 160
FRAME = 2 * HOP
ORDER = 20

Floats = NDArray[np.float64]

_EPSILON = float(np.finfo(np.float32).eps)
_WINDOW = np.sqrt(np.hanning(FRAME) / (np.hanning(FRAME).sum() / HOP))


def mcadams(samples: Samples, alpha: float) -> Samples:
    """Raise the angle of each frame's complex LPC poles to the power `alpha`.

    Padding puts every sample under two frames, so neither end fades or is lost.
    """
    padded = np.pad(samples.astype(np.float64), (HOP, HOP + -len(samples) % HOP)) + _EPSILON
    frames = sliding_window_view(padded, FRAME)[::HOP] * _WINDOW
    old = _burg(frames + _EPSILON)
    made = _refilter(frames, old, _move_poles(old, alpha)) * _WINDOW
    overlapped = made[:-1, HOP:] + made[1:, :HOP]
    return overlapped.ravel()[: len(samples)].astype(np.float32)


def _burg(frames: Floats) -> Floats:
    """Return each frame's prediction polynomial, shaped (frame, ORDER + 1)."""
    polynomial = np.zeros((len(frames), ORDER + 1))
    polynomial[:, 0] = 1
    forward, backward = frames[:, 1:], frames[:, :-1]
    for order in range(1, ORDER + 1):
        energy = np.vecdot(forward, forward) + np.vecdot(backward, backward)
        reflection = (-2 * np.vecdot(forward, backward) / (energy + 1e-300))[:, None]
        polynomial[:, 1 : order + 1] += reflection * polynomial[:, order - 1 :: -1]
        forward, backward = (
            forward[:, 1:] + reflection * backward[:, 1:],
            backward[:, :-1] + reflection * forward[:, :-1],
        )
    return polynomial


def _move_poles(polynomial: Floats, alpha: float) -> Floats:
    companion = np.tile(np.eye(ORDER, k=-1), (len(polynomial), 1, 1))
    companion[:, 0] = -polynomial[:, 1:]
    poles = np.linalg.eigvals(companion)
    angle = np.angle(poles)
    moved = np.abs(poles) * np.exp(1j * np.sign(angle) * np.abs(angle) ** alpha)
    product = np.zeros((ORDER + 1, len(polynomial)), complex)
    product[0] = 1
    for pole in np.where(poles.imag == 0, poles, moved).T:
        product[1:] -= pole * product[:-1]
    return product.real.T


def _refilter(frames: Floats, old: Floats, new: Floats) -> Floats:
    """Filter each frame by old(z) / new(z), from rest."""
    history = np.pad(frames.T, ((ORDER, 0), (0, 0)))
    taps = np.ascontiguousarray(old.T[::-1])
    made = np.zeros(history.shape)
    made[ORDER:] = np.einsum("tfk,kf->tf", sliding_window_view(history, ORDER + 1, axis=0), taps)
    feedback = np.ascontiguousarray(new.T[:0:-1])
    for time in range(FRAME):
        made[ORDER + time] -= np.einsum("kf,kf->f", made[time : time + ORDER], feedback)
    return made[ORDER:].T
