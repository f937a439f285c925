from concurrent.futures import ThreadPoolExecutor

from anonkit.utils.batching import DynamicBatcher


def call_all(run, items):
    gathering = DynamicBatcher(run, max_wait=0.05)
    with ThreadPoolExecutor(len(items)) as pool:
        return [pool.submit(gathering, item) for item in items]


def test_each_caller_gets_its_own_result_or_error_from_shared_batches():
    sizes = []

    def run(items):
        sizes.append(len(items))
        return [ValueError(item) if item == 3 else -item for item in items]

    calls = call_all(run, range(8))
    assert calls.pop(3).exception().args == (3,)
    assert [call.result() for call in calls] == [0, -1, -2, -4, -5, -6, -7]
    assert sum(sizes) == 8
    assert len(sizes) < 8


def test_a_batch_that_raises_fails_every_caller():
    calls = call_all(lambda items: 1 / 0, range(4))
    assert all(isinstance(call.exception(), ZeroDivisionError) for call in calls)
