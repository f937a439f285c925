import itertools

import numpy as np
import onnx
import pytest
import torch
from onnx import helper, numpy_helper

from anonkit.evaluation import Failed
from anonkit_evaluators.privacy import fine_tuning
from anonkit_evaluators.privacy.evaluator import Privacy
from anonkit_evaluators.privacy.options import PrivacyOptions
from anonkit_models.embedders.campplus_block import FRAMES, LastBlock
from anonkit_models.runtime import onnx_session


def miniature(local_first=True, dilation=2):
    """A narrow network with the last block of CAM++, whose tensors are only numbered."""
    rng, names, nodes, weights = np.random.default_rng(0), itertools.count(), [], []

    def node(kind, *inputs, **attributes):
        inputs = list(inputs)
        for index, value in enumerate(inputs):
            if not isinstance(value, str):
                inputs[index] = str(next(names))
                weights.append(numpy_helper.from_array(value.astype(np.float32), inputs[index]))
        nodes.append(helper.make_node(kind, inputs, [str(next(names))], **attributes))
        return nodes[-1].output[0]

    def conv(x, before, after, width=1, **attributes):
        filters = rng.normal(size=(after, before, width)) / (before * width) ** 0.5
        return node("Conv", x, filters, rng.normal(size=after) / 10, **attributes)

    def norm(x, size):
        return node("Relu", node("BatchNormalization", x, *rng.uniform(0.5, 1, (4, size))))

    def mean(x):
        return node("ReduceMean", x, axes=[2])

    def local(x):
        return conv(x, 8, 2, 3, dilations=[dilation], pads=[dilation] * 2)

    def gate(x):
        context = node("Add", mean(x), mean(x))
        return node("Sigmoid", conv(node("Relu", conv(context, 8, 4)), 4, 2))

    x = conv(node("Transpose", "x", perm=[0, 2, 1]), 80, 16, strides=[2])
    for size in range(16, 48, 2):
        hidden = node("Relu", conv(norm(x, size), size, 8))
        parts = [part(hidden) for part in (local, gate)[:: 1 if local_first else -1]]
        x = node("Concat", x, node("Mul", *parts), axis=1)
    x = node("Relu", conv(norm(x, 48), 48, 32))
    centred = node("Sub", x, mean(x))
    variance = node("Mul", mean(node("Mul", centred, centred)), np.array(FRAMES / (FRAMES - 1)))
    y = node("Flatten", conv(node("Concat", mean(x), node("Sqrt", variance), axis=1), 64, 24))
    inputs = [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["B", "T", 80])]
    graph = helper.make_graph(nodes, "net", inputs, [onnx.ValueInfoProto(name=y)], weights)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])


def speech():
    """The frozen layers' output for six speakers, who differ only faintly."""
    rng = np.random.default_rng(0)
    voices = 0.05 * rng.normal(size=(6, 16)).repeat(6, 0)
    inputs = [(voice + rng.normal(size=(120, 16))).astype(np.float16) for voice in voices]
    return inputs, np.repeat(list("abcdef"), 6)


@pytest.mark.slow
@pytest.mark.parametrize("local_first", [True, False])
def test_the_export_is_the_trained_block_whatever_the_names_and_order(local_first):
    model = miniature(local_first)
    block = LastBlock(model)
    fine_tuning.train(block, *speech(), 60, np.random.default_rng(0))
    x = {"x": np.random.default_rng(1).normal(size=(1, 2 * FRAMES, 80)).astype(np.float32)}
    before, after, hidden = (
        onnx_session(each).run(None, x)[0]
        for each in (model.SerializeToString(), block.export(), block.frozen_layers())
    )
    assert after == pytest.approx(block(torch.tensor(hidden).mT).detach().numpy(), abs=1e-4)
    assert after != pytest.approx(before, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0, 1e6])
def test_training_that_stands_still_or_diverges_has_failed(monkeypatch, rate):
    monkeypatch.setattr(fine_tuning, "_LEARNING_RATE", rate)
    with pytest.raises(Failed, match="did not learn"):
        fine_tuning.train(LastBlock(miniature()), *speech(), 5, np.random.default_rng(0))


@pytest.fixture
def attack(study, tmp_path):
    def run(model, steps=40):
        onnx.save(model, path := tmp_path / "net.onnx")
        options = PrivacyOptions(models=[str(path)], attacks=["one-voice"], fine_tune_steps=steps)
        evaluation = Privacy(options).evaluate(study("mcadams"))
        return {cell.measure.key: cell for cell in (*evaluation.figures, *evaluation.gaps)}

    return run


@pytest.mark.slow
def test_the_attack_counts_toward_the_headline_and_is_trained_once(attack, monkeypatch):
    found = attack(miniature())
    assert "net, fine-tuned" in found["eer.fine-tuned"].detail
    assert found["eer"].draws[0] <= found["eer.fine-tuned"].draws[0]
    assert "switched off" in found["eer.ignorant"].reason
    monkeypatch.delattr(fine_tuning, "train")
    assert attack(miniature()) == found
    assert "switched off" in attack(miniature(), steps=0)["eer.fine-tuned"].reason


@pytest.mark.slow
def test_a_network_that_torch_does_not_reproduce_is_not_run(attack):
    gap = attack(miniature(dilation=1))["eer.fine-tuned"]
    assert gap.status == "not run"
    assert "net cannot be fine-tuned" in gap.reason
    assert "output differs" in gap.reason
