import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anonkit_models.runtime import timed_pieces


@given(st.integers(4000, 200000))
def test_each_piece_starts_at_its_time(length):
    samples = np.random.default_rng(length).normal(size=length).astype(np.float32)
    for start, part in timed_pieces(samples, 2):
        assert np.array_equal(samples[round(start * 16000) :][: len(part)], part)
        assert 4000 <= len(part) <= 32000
    assert round(start * 16000) + len(part) == length


@pytest.mark.slow
def test_running_models_leaves_threads_and_environment_as_they_were():
    code = """
import os, torch
from concurrent.futures import ThreadPoolExecutor
from anonkit_models.runtime import load_onnxruntime, single_thread

def threads():
    return ThreadPoolExecutor().submit(torch.get_num_threads).result(), torch.get_num_threads()

torch.set_num_threads(3)
with single_thread():
    assert threads() == (3, 1), threads()
assert threads() == (3, 3), threads()
assert ThreadPoolExecutor().submit(single_thread()(torch.get_num_threads)).result() == 1

class Finder:
    def find_spec(self, name, *rest):
        if name == "onnxruntime":
            print(os.environ["ORT_DISABLE_TELEMETRY"])

__import__("sys").meta_path.insert(0, Finder())
load_onnxruntime()
assert "ORT_DISABLE_TELEMETRY" not in os.environ
"""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("ORT_")}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"1"
