"""The roots of many prediction polynomials at once."""

import numpy as np
from numpy.typing import NDArray

Complexes = NDArray[np.complex128]

_MAX_ITERATIONS = 16
_TOLERANCE = 1e-6
"""After a step this small the error is about its square."""


def find_poles(polynomials: NDArray[np.float64]) -> Complexes:
    """Return roots shaped (root, frame) for monic polynomials shaped (frame, coefficient).

    Speech has its poles spread just inside the unit circle, so Aberth's iteration from there is
    several times faster than an eigenvalue solver, which gets the few frames that do not converge.
    """
    order = polynomials.shape[1] - 1
    ring = 0.92 * np.exp(2j * np.pi * (np.arange(order) + 0.3) / order)
    poles = np.tile(ring[:, None], len(polynomials))
    coefficients = polynomials.T.astype(complex)
    unconverged = np.arange(len(polynomials))
    with np.errstate(all="ignore"):
        for _ in range(_MAX_ITERATIONS):
            guess = poles.take(unconverged, axis=1)
            step = _aberth_step(coefficients.take(unconverged, axis=1), guess)
            poles[:, unconverged] = guess - step
            unconverged = unconverged[~(np.abs(step).max(axis=0) < _TOLERANCE)]
            if not len(unconverged):
                return poles
    companion = np.tile(np.eye(order, k=-1), (len(unconverged), 1, 1))
    companion[:, 0] = -polynomials[unconverged, 1:]
    poles[:, unconverged] = np.linalg.eigvals(companion).T
    return poles


def _aberth_step(coefficients: Complexes, guess: Complexes) -> Complexes:
    value, slope = np.ones_like(guess), np.zeros_like(guess)
    for coefficient in coefficients[1:]:
        slope *= guess
        slope += value
        value *= guess
        value += coefficient
    # The sum of 1 / (guess - other guess) only steers, so single precision will do.
    x, y = guess.real.astype(np.float32), guess.imag.astype(np.float32)
    dx, dy = x[:, None] - x, y[:, None] - y
    weight = 1 / (dx * dx + dy * dy + 1e-30)
    repulsion = np.einsum("ijf,ijf->if", dx, weight) - 1j * np.einsum("ijf,ijf->if", dy, weight)
    return np.asarray(value / (slope - value * repulsion))
