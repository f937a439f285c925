"""The `diffanon` method. Importing it does not import torch."""

from __future__ import annotations

from typing import TYPE_CHECKING

import anonkit
from anonkit.utils.files import file_digest
from anonkit_diffanon.options import PRESETS, DiffAnonOptions
from anonkit_neural.compact.config import SHIPPED
from anonkit_neural.options import LONG_SPEECH_NOTICE
from anonkit_neural.vocoder import recipe as vocoder

if TYPE_CHECKING:
    import numpy as np

_PRIVATE_NOTICE = (
    "This setting held up well against an attacker with about a minute of one person's speech. "
    "More speech helps an attacker, and words and accent are not hidden."
)


class DiffAnon(anonkit.Anonymizer[DiffAnonOptions]):
    """Regenerates the speech in a new voice by diffusion, keeping as much prosody as you choose."""

    name = "diffanon"
    options_class = DiffAnonOptions

    def __init__(self, options: DiffAnonOptions) -> None:
        from anonkit_diffanon.loading import load_converter

        weights, for_files = options.checkpoint or SHIPPED, options.vocoder or vocoder.SHIPPED
        self._files = weights, for_files, options.vocoder or vocoder.SHIPPED_CAUSAL
        self._converter = load_converter(options, weights, for_files)
        super().__init__(self._converter.options)
        self.encoders = self._converter.encoders
        is_private = PRESETS["private"].items() <= dict(options).items()
        self.long_speech_notice = _PRIVATE_NOTICE if is_private else LONG_SPEECH_NOTICE

    @property
    def version(self) -> str:
        return file_digest(*self._files)[:16]

    def anonymize(self, samples: anonkit.Samples, rng: np.random.Generator) -> anonkit.Samples:
        return self._converter.convert(samples, rng)

    def stream(self, rng: np.random.Generator) -> anonkit.Stream:
        from anonkit_diffanon.loading import open_stream

        return open_stream(self._converter, self._files[-1], rng)
