"""Calling a method on one clip, and validating what it returns."""

from typing import Any

import numpy as np

from anonkit.audio.level import limit, match_level
from anonkit.errors import AnonkitError, describe
from anonkit.interfaces import Anonymizer, Samples

_MIN_CLIP_SECONDS = 0.01
_WINDOW = 0.25
"""Seconds compared at a time, so a copied passage of twice this length cannot be missed."""


def anonymize_clip(method: Anonymizer[Any], clip: Samples, seed: int) -> Samples:
    """Return the clip in the seed's voice and at its old level. There is no fallback."""
    rate = method.sample_rate
    if len(clip) < _MIN_CLIP_SECONDS * rate or not clip.any():
        return np.zeros_like(clip)
    try:
        output = np.asarray(method.anonymize(clip.copy(), np.random.default_rng(seed)), np.float32)
    except (Exception, SystemExit) as error:
        raise AnonkitError(f"{method.name} failed: {describe(error)}") from error
    check_output(method.name, output, clip)
    if contains_copy(output, clip, round(_WINDOW * rate)):
        raise AnonkitError(f"{method.name} let the original audio through")
    return limit(match_level(output, clip), rate)


def check_output(method: str, output: Samples, source: Samples) -> Samples:
    if output.shape != source.shape:
        raise AnonkitError(f"{method} returned shape {output.shape} for {len(source)} samples")
    if not np.isfinite(output).all():
        raise AnonkitError(f"{method} returned samples that are infinite or not a number")
    return output


def contains_copy(output: Samples, clip: Samples, window: int, ignore_clicks: bool = True) -> bool:
    """Tell whether any window is the input at some gain. Differencing removes a DC offset."""
    new, old = np.diff(output).astype(np.float64), np.diff(clip).astype(np.float64)
    starts = np.arange(0, max(1, len(old) - window + 1), window)
    cross, new_power, old_power, squares, changes = (
        np.add.reduceat(terms, starts, dtype=np.float64)
        for terms in (new * old, new * new, old * old, (old * old) ** 2, old != 0)
    )
    # A few clicks carry no voice, and a filter may well leave them as they are.
    sustained = (old_power**2 > 32 * squares) & (changes > min(window, len(old)) / 4)
    copied = cross**2 > 0.9999 * new_power * old_power
    return bool((copied & sustained if ignore_clicks else copied).any())
