"""The arrays that audio is passed around in."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Samples: TypeAlias = NDArray[np.float32]
"""Shaped (time,) unless stated otherwise, with full scale at 1."""

Block: TypeAlias = tuple[Samples, int]
"""Samples shaped (time, channel), and their rate."""
