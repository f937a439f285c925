"""Calling a method, and trusting nothing that it returns."""

from typing import Any

import numpy as np

from anonkit.audio.level import limit, match_level
from anonkit.errors import AnonkitError, describe
from anonkit.interfaces import Anonymizer, Samples
from anonkit.pipeline.loading import load_method as start  # noqa: F401

_SHORTEST_CLIP = 0.01
_STRETCH = 0.25
"""Seconds compared at a time, so a copied passage of twice this length cannot be missed."""


def convert(method: Anonymizer[Any], clip: Samples, seed: int) -> Samples:
    """Return the clip in the seed's voice and at its old level. There is no fallback."""
    rate = method.sample_rate
    if len(clip) < _SHORTEST_CLIP * rate or not clip.any():
        return np.zeros_like(clip)
    try:
        made = np.asarray(method.anonymize(clip.copy(), np.random.default_rng(seed)), np.float32)
    except (Exception, SystemExit) as error:
        raise AnonkitError(f"{method.name} failed: {describe(error)}") from error
    if made.shape != clip.shape:
        raise AnonkitError(f"{method.name} returned shape {made.shape} for {len(clip)} samples")
    if not np.isfinite(made).all():
        raise AnonkitError(f"{method.name} returned samples that are infinite or not a number")
    if _copies(made, clip, round(_STRETCH * rate)):
        raise AnonkitError(f"{method.name} let the original audio through")
    return limit(match_level(made, clip), rate)


def _copies(made: Samples, clip: Samples, stretch: int) -> bool:
    """Tell whether any stretch is the input at some gain. Differencing sets offsets aside."""
    new, old = np.diff(made).astype(np.float64), np.diff(clip).astype(np.float64)
    starts = np.arange(0, max(1, len(old) - stretch + 1), stretch)
    shared, new_power, old_power, squares, changes = (
        np.add.reduceat(terms, starts, dtype=np.float64)
        for terms in (new * old, new * new, old * old, (old * old) ** 2, old != 0)
    )
    # A few clicks carry no voice, and an honest filter may well leave them as they are.
    sustained = (old_power**2 > 32 * squares) & (changes > min(stretch, len(old)) / 4)
    return bool((sustained & (shared**2 > 0.9999 * new_power * old_power)).any())
