import subprocess
import sys

import numpy as np
import pytest

import anonkit

pytestmark = pytest.mark.slow

KEY = "a key that is long enough"


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize(
    ("shape", "channels", "expected"),
    [((), "mix", ()), ((1,), "mix", (1,)), ((2,), "mix", (1,)), ((2,), "split", (2,))],
)
def test_a_tensor_gives_a_tensor(torch, tones, speech, dtype, shape, channels, expected):
    samples = speech[: 16000 * max(shape, default=1)].reshape(*shape, 16000)
    tensor = torch.tensor(samples, dtype=getattr(torch, dtype), requires_grad=True)
    pipeline = tones(key=KEY)
    output = pipeline.anonymize(tensor, 16000, channels=channels)
    assert (output.shape, output.dtype) == ((*expected, 16000), tensor.dtype)
    array = pipeline.anonymize(tensor.detach().float().numpy().T, 16000, channels=channels)
    np.testing.assert_allclose(output.float().numpy().squeeze(), array.T, atol=0.004)


@pytest.mark.parametrize("shape", [(16000, 2), (1, 1, 16000)])
def test_other_shapes_are_refused(torch, shape):
    with pytest.raises(anonkit.AnonkitError, match=r"\(channels, time\)"):
        anonkit.anonymize(torch.zeros(shape), 16000, "mcadams")


def test_arrays_need_no_torch():
    code = "anonkit.anonymize([0.1, -0.1] * 800, 16000, 'mcadams'); exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", f"import anonkit, sys; {code}"], check=True)
