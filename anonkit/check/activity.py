"""Where each channel has speech, and so whether an output has lost some of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.ndimage import binary_dilation, maximum_filter1d

from anonkit.audio import Recording
from anonkit.audio.level import comfortable_gain
from anonkit.check.streams import (
    FRAME,
    SILENT_DB,
    normalized_blocks,
    sample_levels,
    split_at_pauses,
)
from anonkit.evaluation import RATE, Array
from anonkit.interfaces import VoiceActivityDetector

FRAMES_PER_SECOND = RATE // FRAME
_MIN_FRAMES = 10
_SMEAR = 0.15
"""Seconds by which an encoder may delay or spread the sound beside a muted span."""


@dataclass(frozen=True)
class Activity:
    """The voice activity and the level, in dBFS after normalization, of each 20 ms frame."""

    recording: Recording
    speech: Array
    levels: Array

    @classmethod
    def measure(cls, recording: Recording, vad: VoiceActivityDetector[Any], frames: int) -> Self:
        """The result is cut or padded to `frames`."""
        speech, levels = np.zeros(frames, bool), np.full(frames, -200, np.float32)
        for start, piece in split_at_pauses(normalized_blocks(recording), 30):
            at = np.arange(-start % FRAME, min(len(piece), frames * FRAME - start), FRAME)
            speech[(start + at) // FRAME] = vad.detect(piece)[at]
            levels[(start + at) // FRAME] = sample_levels(piece)[at]
        return cls(recording, speech & (levels > SILENT_DB), levels)

    def input_levels(self) -> Array:
        """Return the levels before normalization, which are those in a mix."""
        return np.asarray(self.levels - 20 * np.log10(comfortable_gain(self.recording.level)))

    def speech_above(self, decibels: float, margin: int = 0) -> Array:
        """Return the speech above a level relative to its loud frames, plus `margin` frames."""
        if not self.speech.any():
            return self.speech
        loud = self.speech & (self.levels > np.percentile(self.levels[self.speech], 80) + decibels)
        return np.asarray(binary_dilation(loud, iterations=margin) if margin else loud)

    def audible(self, spans: Sequence[tuple[float, float]]) -> Iterator[tuple[float, float]]:
        """Yield the spans, in seconds, that are not silent."""
        for start, end in spans:
            smear = min(_SMEAR, (end - start) / 2)
            inside = _frame_mask([(start + smear, end - smear)], len(self.levels))
            if (self.levels[inside] > SILENT_DB).any():
                yield start, min(end, len(self.levels) / FRAMES_PER_SECOND)


def _frame_mask(spans: Sequence[tuple[float, float]], frames: int) -> Array:
    """Return the frames that lie in any of the spans, which are in seconds."""
    times, mask = np.arange(frames) / FRAMES_PER_SECOND, np.zeros(frames, bool)
    for span in spans:
        mask[slice(*np.searchsorted(times, span))] = True
    return mask


Sources = dict[str, tuple[Activity, list[Activity]]]
"""By a label such as `track 2`: a channel of the original, and the outputs that may hold it."""


def missing_speech(sources: Sources, muted_spans: Sequence[tuple[float, float]]) -> Iterator[str]:
    """Describe each channel whose speech is mostly missing, outside the spans muted on purpose."""
    for label, (source, outputs) in sources.items():
        of, muted = f" of {label}" if label else "", _frame_mask(muted_spans, len(source.speech))
        fingerprint = source.recording.fingerprint
        others = [each for each, _ in sources.values() if each.recording.fingerprint != fingerprint]
        speakers = [each for each in others if each.speech.any()]
        speech = source.speech_above(-25) & ~muted
        present = np.any([output.speech_above(-40, 5) for output in outputs], axis=0)
        share = (speech & ~present).sum() / max(1, speech.sum())
        # The detector may find no speech in a whisper, so any sound counts against a silent file.
        sound = source.recording.level is not None and not (muted_spans or others)
        if (share or sound) and all(output.recording.level is None for output in outputs):
            yield f"the output is silent{f' in place of {label}' if label else ''}"
        elif share > 0.5:
            yield f"{share:.0%} of the speech{of} is missing"
        elif speakers and all(_is_dropped(source, speakers, each, muted) for each in outputs):
            yield f"the speech{of} is missing"


def _is_dropped(
    source: Activity, others: Sequence[Activity], output: Activity, muted: Array
) -> bool:
    """Tell whether the output's level follows the other channels even where this one is louder.

    That finds a dropped channel even if other people talk over all of it.
    """
    level = source.input_levels()
    rest = np.max([other.input_levels() for other in others], axis=0)
    rest = rest.clip(min=np.percentile(rest, 95) - 40)
    speaking = np.any([other.speech_above(-15) for other in others], axis=0)
    reference = speaking & (rest > level + 3) & ~muted
    # A channel that has the same speech at a higher gain is not a second speaker.
    advantage = max(0, np.percentile(level, 95) - np.percentile(rest, 95))
    lead = level - maximum_filter1d(rest, 3)
    dominant = source.speech_above(-15) & (lead > 10 + advantage) & ~muted
    if min(reference.sum(), dominant.sum()) < _MIN_FRAMES:
        return False
    excess = output.levels - rest - np.median((output.levels - rest)[reference])
    return bool(np.median(excess[dominant] / (level - rest)[dominant]) < 0.35)
