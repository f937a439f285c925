"""Running models. anonkit gives each core a clip of its own, so every call uses one thread."""

from __future__ import annotations

import os
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

import anonkit
from anonkit import AnonkitError
from anonkit.errors import describe
from anonkit.evaluation import RATE

if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path

    import torch

    from anonkit import Samples

_MIN_SAMPLES = RATE // 4
_NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"


def timed_pieces(samples: Samples, longest: float = 30) -> list[tuple[float, Samples]]:
    """Cut long speech in its pauses, and pad what is too short for a model's first layers.

    Each piece comes with its start in seconds.
    """
    padded = np.pad(samples, (0, max(0, _MIN_SAMPLES - len(samples))))
    starts = [start for start, _ in anonkit.split_at_pauses([padded], longest)]
    starts = [start for start in starts if len(padded) - start >= _MIN_SAMPLES]
    parts = np.split(padded, starts[1:])
    return [(start / RATE, part) for start, part in zip(starts, parts, strict=True)]


def pieces(samples: Samples) -> list[Samples]:
    """Like `timed_pieces`, without the times."""
    return [part for _, part in timed_pieces(samples)]


def batch_of_one(samples: Samples, device: str) -> torch.Tensor:
    import torch

    return torch.tensor(samples, dtype=torch.float32, device=device)[None]


@contextmanager
def single_thread() -> Iterator[None]:
    """Keep torch to one core. OpenMP's limit belongs to the calling thread, and is put back."""
    import torch

    torch.get_num_threads()  # A thread's first call to torch resets its limit.
    with _openmp().limit(limits=1):
        yield


def has_bfloat16() -> bool:
    """Tell whether the CPU computes in bfloat16, which is then two or three times as fast."""
    import torch

    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@cache
def _openmp() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


@contextmanager
def loading(source: str, kind: str) -> Iterator[None]:
    """Turn whatever a library raises for an unsuitable file into one line."""
    try:
        yield
    except AnonkitError:
        raise
    except Exception as error:
        cause = describe(error)[:200]
        raise AnonkitError(f"{source}: cannot be loaded as {kind}: {cause}") from error


@cache
def load_onnxruntime() -> Any:
    """Import ONNX Runtime, which reports its use to Microsoft unless told not to as it starts."""
    is_set = _NO_TELEMETRY in os.environ
    os.environ.setdefault(_NO_TELEMETRY, "1")
    try:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
    finally:
        if not is_set:
            os.environ.pop(_NO_TELEMETRY, None)
    return onnxruntime


def onnx_session(model: Path | bytes) -> Any:
    """Open an ONNX file, or a serialized network, on the CPU."""
    onnxruntime = load_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with loading("network" if isinstance(model, bytes) else str(model), "an ONNX model"):
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
