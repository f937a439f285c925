"""The pitch-shift baseline: the voice changer of television interviews."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

import anonkit

if TYPE_CHECKING:
    import numpy as np


class PitchShiftOptions(anonkit.Options):
    semitones_min: float = Field(3, ge=2, le=12, description="Smallest shift, up or down.")
    semitones_max: float = Field(6, ge=2, le=12, description="Largest shift, up or down.")
    formant_share: float = Field(
        0.5, ge=0, le=1, description="How far the formants move, as a share of the pitch's shift."
    )

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.semitones_min > self.semitones_max:
            raise ValueError(
                f"semitones-min {self.semitones_min} is above semitones-max {self.semitones_max}"
            )
        return self


class PitchShift(anonkit.Anonymizer[PitchShiftOptions]):
    """Weak baseline: shifts pitch and formants, which can be undone. Not for real protection."""

    name = "pitch-shift"
    options_class = PitchShiftOptions

    def anonymize(self, samples: anonkit.Samples, rng: np.random.Generator) -> anonkit.Samples:
        from anonkit_pitch_shift.world import shift

        options = self.options
        semitones = rng.choice([-1, 1]) * rng.uniform(options.semitones_min, options.semitones_max)
        pitch = 2 ** (semitones / 12)
        return shift(samples, self.sample_rate, pitch, pitch**options.formant_share)


@anonkit.hookimpl
def anonkit_anonymizers() -> list[type[PitchShift]]:
    return [PitchShift]
