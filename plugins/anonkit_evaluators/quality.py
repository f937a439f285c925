"""The `quality` evaluator: a mean opinion score predicted by Microsoft's DNSMOS P.808."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from anonkit.evaluation import RATE, Evaluation, Evaluator, Figure, Judge, Measure, resampled_ratio
from anonkit.utils.files import file_digest
from anonkit_evaluators.options import SubsetOptions
from anonkit_models.runtime import onnx_session

if TYPE_CHECKING:
    from anonkit import Samples
    from anonkit.evaluation import Array, Study

MOS = Measure(key="mos", label="Predicted MOS", better="higher", decimals=2)
_WINDOW = 144000
_FRAME, _HOP, _BANDS = 321, 160, 120


def log_mel(samples: Samples) -> Array:
    """Return DNSMOS's input, (frames, bands), as its authors compute it with librosa."""
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, _FRAME // 2), _FRAME)[::_HOP]
    power = abs(np.fft.rfft(frames * np.hanning(_FRAME + 1)[:-1])) ** 2
    mel = (power @ _mel_filters()).clip(1e-10)
    return np.asarray((10 * np.log10(mel / mel.max())).clip(-80) / 40 + 1, np.float32)


def _mel_filters() -> Array:
    """Slaney's filters. The frame's length is odd, so its last bin lies below 8 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, _BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    bins = np.fft.rfftfreq(_FRAME, 1 / RATE)
    triples = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.stack([np.interp(bins, at, [0, 2 / (at[2] - at[0]), 0]) for at in triples], 1)


class Quality(Evaluator[SubsetOptions]):
    """Predicted mean opinion score, from 1 to 5."""

    name = "quality"
    options_class = SubsetOptions
    headlines = (MOS,)

    def __init__(self, options: SubsetOptions, device: str = "cpu") -> None:
        super().__init__(options, device)
        path = Path(str(files("speechmos") / "dnsmos_models" / "model_v8.onnx"))
        self._session = onnx_session(path)
        self.judges = [Judge(name="DNSMOS P.808", version=f"2-{file_digest(path)[:16]}")]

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
        return float(self._session.run(None, {"input_1": log_mel(samples)[None]})[0].item())
