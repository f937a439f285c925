"""The `easy` method. Importing it does not import torch."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import anonkit
from anonkit.utils.files import file_digest
from anonkit_easy.options import Codes, EasyOptions
from anonkit_easy.recipe import SHIPPED
from anonkit_neural.compact import config
from anonkit_neural.options import LONG_SPEECH_NOTICE
from anonkit_neural.vocoder import recipe as vocoder

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Easy(anonkit.Anonymizer[EasyOptions]):
    """Takes speech apart into speaker, words and emotion, and rebuilds it with a new speaker."""

    name = "easy"
    options_class = EasyOptions
    long_speech_notice = LONG_SPEECH_NOTICE

    def __init__(self, options: EasyOptions) -> None:
        from anonkit_easy.converter import Converter

        self._files = (
            options.checkpoint or SHIPPED,
            config.SHIPPED,
            options.vocoder or vocoder.SHIPPED,
        )
        self._converter = Converter(options, self._files[-1])
        super().__init__(self._converter.options)
        self.encoders = self._converter.codec.encoders

    @property
    def version(self) -> str:
        return file_digest(*self._files)[:16]

    def anonymize(self, samples: anonkit.Samples, rng: np.random.Generator) -> anonkit.Samples:
        return self._converter.convert(samples, rng)

    def encode(self, samples: anonkit.Samples) -> Codes:
        """Encode one channel at 16 kHz, of at most 30 seconds."""
        return self._converter.encode(samples)

    def decode(
        self,
        codes: Codes,
        rng: np.random.Generator,
        speaker: NDArray[np.float32] | None = None,
        layers: Iterable[int] | None = None,
    ) -> anonkit.Samples:
        """Decode in the pseudo-voice that `rng` picks, unless a `speaker` embedding is given.

        `layers` names those to use, from 1 to 8. Otherwise the options decide.
        """
        return self._converter.decode(codes, rng, speaker, layers)
