"""Running an ONNX network."""

from typing import Any

import onnxruntime


def session(network: bytes) -> Any:
    """One thread a call, since anonkit runs a clip on each core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
