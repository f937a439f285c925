import ast
import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from anonkit.bench.cache import Cache


def test_threads_read_arrays_while_the_collector_switches_between_them(tmp_path):
    cache = Cache(tmp_path)
    cache.array("x", lambda: np.arange(3.0))

    def read(depth):
        return read(depth - 1) if depth else cache.array("x", lambda: np.zeros(3)).sum()

    def switch(*_):
        if sys._getframe(1).f_code is ast.parse.__code__:
            time.sleep(0.001)

    thresholds = gc.get_threshold()
    gc.callbacks.append(switch)
    gc.set_threshold(1, 10**6, 10**6)
    try:
        with ThreadPoolExecutor(4) as pool:
            sums = list(pool.map(read, range(20)))
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(switch)
    assert sums == [3] * 20
