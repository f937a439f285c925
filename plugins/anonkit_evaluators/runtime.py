"""Running models on one clip in each of several threads."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from anonkit import AnonkitError
from anonkit.evaluation import RATE

if TYPE_CHECKING:
    from pathlib import Path

    import torch

    from anonkit import Samples


def pieces(samples: Samples, longest: float = 30) -> list[Samples]:
    """Cut long speech in its pauses, and pad what is too short for a model's first layers."""
    from anonkit.audio.clips import split

    padded = np.pad(samples, (0, max(0, RATE // 4 - len(samples))))
    return list(split([padded], RATE, longest))


def batch_of_one(samples: Samples, device: str) -> torch.Tensor:
    """The benchmark runs a clip on each core, so torch is kept from spreading one over all."""
    import torch

    torch.set_num_threads(1)
    return torch.tensor(samples, dtype=torch.float32, device=device)[None]


def onnx_session(path: Path) -> Any:
    # Unless told before it loads, ONNX Runtime reports its use to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:
        raise AnonkitError(f"{path}: not a usable ONNX model") from error
