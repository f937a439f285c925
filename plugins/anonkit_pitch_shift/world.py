"""Analysis and resynthesis with the WORLD vocoder."""

from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from anonkit import AnonkitError, Samples

_FRAME_MS = 10.0


def _load_world() -> ModuleType:
    """Load pyworld's extension without its `__init__`, which needs the retired pkg_resources."""
    package = find_spec("pyworld")
    spec = package and PathFinder.find_spec("pyworld.pyworld", package.submodule_search_locations)
    if not spec or not spec.loader:
        raise AnonkitError("pyworld is not installed")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


_world = _load_world()


def shift(samples: Samples, rate: int, pitch: float, formants: float) -> Samples:
    """Scale pitch and formant frequencies. All the output is synthesized, unvoiced sounds too."""
    signal = np.pad(samples.astype(np.float64), (0, rate // 20))
    f0, times = _world.dio(signal, rate, frame_period=_FRAME_MS)
    f0 = _world.stonemask(signal, f0, times, rate)
    envelope = _world.cheaptrick(signal, f0, times, rate)
    aperiodicity = _world.d4c(signal, f0, times, rate)
    made = _world.synthesize(
        f0 * pitch, _stretch(envelope, formants), aperiodicity, rate, _FRAME_MS
    )
    return np.asarray(made[: len(samples)], np.float32)


def _stretch(spectra: NDArray[np.float64], factor: float) -> NDArray[np.float64]:
    """Move what lay at each frequency to `factor` times that frequency."""
    top = spectra.shape[1] - 1
    source = np.minimum(np.arange(top + 1) / factor, top)
    below = np.minimum(source.astype(int), top - 1)
    share = source - below
    return np.ascontiguousarray(spectra[:, below] * (1 - share) + spectra[:, below + 1] * share)
