import numpy as np
import onnx
import pytest

from anonkit import AnonkitError, load_model


@pytest.fixture
def onnx_model(tmp_path):
    """Write a model that returns the peak of each band."""

    def write(bands=80, **metadata):
        model = onnx.parser.parse_model(
            f"""<ir_version: 8, opset_import: ["" : 13]>
            peaks (float[B, T, {bands}] x) => (float[B, {bands}] y)
            {{ y = ReduceMax <axes = [1], keepdims = 0> (x) }}"""
        )
        onnx.helper.set_model_props(model, metadata)
        onnx.save(model, tmp_path / "peaks.onnx")
        return str(tmp_path / "peaks.onnx")

    return write


def test_level_and_silence_at_the_edges_do_not_matter(onnx_model, speech):
    model = load_model("embedder", onnx_model())
    vector = model.embed(speech)
    assert (model.label, vector.shape) == ("peaks", (80,))
    assert model.embed(np.pad(speech / 4, 800)) == pytest.approx(vector, abs=1e-3)


@pytest.mark.parametrize(
    ("metadata", "scale"),
    [({}, 1), ({"normalize_samples": "1"}, 1), ({"normalize_samples": "0"}, 32768)],
)
def test_samples_have_the_scale_that_the_metadata_asks_for(onnx_model, metadata, scale):
    """With the mean removed, the scale shows in how far speech lies above the floor of silence."""
    noise = np.random.default_rng(0).uniform(-1, 1, 16000).astype(np.float32)
    samples = np.concatenate([noise, np.zeros(32000, np.float32), noise])
    unscaled = load_model("embedder", onnx_model(normalize_samples="1")).embed(samples)
    peaks = load_model("embedder", onnx_model(**metadata)).embed(samples)
    assert np.median(peaks - unscaled) == pytest.approx(np.log(scale**2) / 2, abs=0.2)
    assert np.median(unscaled) < 15


def test_unusable_models_are_named(onnx_model, tmp_path):
    (tmp_path / "text.onnx").write_text("no model")
    causes = {
        onnx_model(bands=40): "must take one input",
        str(tmp_path / "text.onnx"): "cannot be loaded as an ONNX model",
        str(tmp_path / "absent.onnx"): "no such file",
        "xvector": "unknown embedder 'xvector'; installed: builtin, campplus",
    }
    for name, cause in causes.items():
        with pytest.raises(AnonkitError, match=cause):
            load_model("embedder", name)
