"""The `quality` evaluator: a mean opinion score predicted by Microsoft's DNSMOS P.808."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from anonkit.evaluation import Evaluation, Evaluator, Figure, Judge, Measure, resampled_ratio
from anonkit_evaluators.hub import digest
from anonkit_evaluators.options import Thinned
from anonkit_evaluators.runtime import batch_of_one, onnx_session

if TYPE_CHECKING:
    from anonkit import Samples
    from anonkit.evaluation import Array, Study

MOS = Measure(key="mos", label="Predicted MOS", better="higher", decimals=2)
_WINDOW = 144000
_FRAME, _HOP, _BANDS = 321, 160, 120


class Quality(Evaluator[Thinned]):
    """Predicted mean opinion score, from 1 to 5."""

    name = "quality"
    options_class = Thinned
    headlines = (MOS,)

    def __init__(self, options: Thinned, device: str = "cpu") -> None:
        super().__init__(options, device)
        path = Path(str(files("speechmos") / "dnsmos_models" / "model_v8.onnx"))
        self._session = onnx_session(path)
        self.judges = [Judge(name="DNSMOS P.808", version=digest([path]))]

    def evaluate(self, study: Study) -> Evaluation:
        clips = self.options.clips(study)
        scores = np.array(study.measure(self.judges[0], self.predict, study.anonymized(clips)))
        return Evaluation(figures=(Figure.of(MOS, resampled_ratio(study, clips, scores)),))

    def predict(self, samples: Samples) -> Array:
        """The mean over 9-second windows. Shorter speech is repeated to fill one."""
        starts = range(0, max(1, len(samples) - _WINDOW + 1), _WINDOW)
        return np.asarray(
            np.mean([self._window(np.resize(samples[at:], _WINDOW)) for at in starts])
        )

    def _window(self, samples: Samples) -> float:
        import torch

        from anonkit_neural import spectra

        power = spectra.power(spectra.stft(batch_of_one(samples, "cpu"), _FRAME, _HOP))
        mel = (power @ spectra.mel_filters(_FRAME, _BANDS, power.device)).clamp(min=1e-10)
        decibels = (10 * torch.log10(mel / mel.max())).clamp(min=-80)
        return float(self._session.run(None, {"input_1": (decibels / 40 + 1).numpy()})[0].item())
