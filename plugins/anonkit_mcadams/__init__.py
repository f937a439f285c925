"""The McAdams baseline of the VoicePrivacy challenge (B2)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

import anonkit

if TYPE_CHECKING:
    import numpy as np


class McAdamsOptions(anonkit.Options):
    alpha_min: float = Field(0.5, ge=0.3, le=0.95, description="Lowest McAdams coefficient.")
    alpha_max: float = Field(
        0.9, ge=0.3, le=0.95, description="Highest McAdams coefficient; 1 would change nothing."
    )

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.alpha_min > self.alpha_max:
            raise ValueError(f"alpha-min {self.alpha_min} is above alpha-max {self.alpha_max}")
        return self


class McAdams(anonkit.Anonymizer[McAdamsOptions]):
    """Weak baseline: moves the formants (VoicePrivacy B2). Not for real protection."""

    name = "mcadams"
    options_class = McAdamsOptions

    def anonymize(self, samples: anonkit.Samples, rng: np.random.Generator) -> anonkit.Samples:
        from anonkit_mcadams.transform import mcadams

        return mcadams(samples, self._alpha(rng))

    def stream(self, rng: np.random.Generator) -> anonkit.Stream:
        from anonkit_mcadams.transform import McAdamsStream

        return McAdamsStream(self._alpha(rng))

    def _alpha(self, rng: np.random.Generator) -> float:
        return rng.uniform(self.options.alpha_min, self.options.alpha_max)


@anonkit.hookimpl
def anonkit_anonymizers() -> list[type[McAdams]]:
    return [McAdams]
